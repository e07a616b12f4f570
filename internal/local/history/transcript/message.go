package transcript

import (
	"bytes"
	"encoding/json"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/history"
)

// The kinds of message.
const (
	kindText       = "TEXT"
	kindThought    = "THOUGHT"
	kindToolCall   = "TOOL_CALL"
	kindToolResult = "TOOL_RESULT"
)

type object = map[string]any

// messages returns what the agent said and did in a row, in the form that a runner reports.
func (r *row) messages() (all []history.Message) {
	if r.IsSidechain {
		return nil
	}
	add := func(kind, body string, data json.RawMessage) {
		if !text.Blank(body) {
			all = append(all, history.Message{Kind: kind, Body: text.SanitizeBody(body), Data: data, Time: r.time()})
		}
	}
	for _, b := range r.Message.Content {
		switch r.Type + " " + b.Type {
		case "assistant text":
			add(kindText, b.Text, nil)
		case "assistant thinking":
			add(kindThought, b.Thinking, nil)
		case "assistant tool_use":
			// Decode and re-encode the input, so that the result does not depend on how the file escapes it.
			var input any
			decoder := json.NewDecoder(bytes.NewReader(b.Input))
			decoder.UseNumber()
			_ = decoder.Decode(&input) // It is valid, or absent.
			add(kindToolCall, agent.Gist(b.Name, b.Input), agent.CallData(b.ID, b.Name, agent.Encode(input)))
		case "user tool_result":
			body := agent.Excerpt(decode[content](b.Content).text())
			if text.Blank(body) {
				body = "(no output)"
			}
			add(kindToolResult, body, agent.Encode(object{"id": b.ToolUseID, "isError": b.IsError}))
		}
	}
	return all
}
