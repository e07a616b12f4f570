package transcript

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/errand/errand/internal/history"
	"github.com/errand/errand/internal/text"
)

// The kinds of message.
const (
	kindText       = "TEXT"
	kindThought    = "THOUGHT"
	kindToolCall   = "TOOL_CALL"
	kindToolResult = "TOOL_RESULT"
)

const (
	maxExcerpt = 64 << 10 // of a tool's input or result
	maxGist    = 200
)

type object = map[string]any

// messages returns what the agent said and did in a row, in the form that a runner reports.
func (r *row) messages() (all []history.Message) {
	if r.IsSidechain {
		return nil
	}
	add := func(kind, body string, data json.RawMessage) {
		if !text.Blank(body) {
			all = append(all, history.Message{Kind: kind, Body: text.MendBody(body), Data: data, Time: r.time()})
		}
	}
	for _, b := range r.Message.Content {
		switch r.Type + " " + b.Type {
		case "assistant text":
			add(kindText, b.Text, nil)
		case "assistant thinking":
			add(kindThought, b.Thinking, nil)
		case "assistant tool_use":
			// Decoding it gives one spelling, however the file escapes it.
			var input any
			decoder := json.NewDecoder(bytes.NewReader(b.Input))
			decoder.UseNumber()
			_ = decoder.Decode(&input) // It is valid, or absent.
			body := gist(b.Name, input)
			if encoded := encode(input); len(encoded) > maxExcerpt {
				input = cut(string(encoded), maxExcerpt)
			}
			add(kindToolCall, body, encode(object{"tool": b.Name, "input": input, "id": b.ID}))
		case "user tool_result":
			body := cut(decode[content](b.Content).text(), maxExcerpt)
			if text.Blank(body) {
				body = "(no output)"
			}
			add(kindToolResult, body, encode(object{"id": b.ToolUseID, "isError": b.IsError}))
		}
	}
	return all
}

// gist is a tool call on one line: the tool's name, and the part of its input that says most.
func gist(tool string, input any) string {
	fields, _ := input.(object)
	for _, key := range []string{
		"command", "file_path", "notebook_path", "pattern", "url", "query", "skill", "subject", "description", "status",
	} {
		if value, _ := fields[key].(string); !text.Blank(value) {
			return text.MendLine(tool + ": " + cut(strings.Join(strings.Fields(value), " "), maxGist))
		}
	}
	return text.MendLine(tool)
}

func cut(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return text.Prefix(s, n) + text.CutMark
}

func encode(value any) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It holds only what was decoded from JSON.
	return bytes.TrimSpace(b.Bytes())
}
