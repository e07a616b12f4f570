package claude

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/text"
)

const (
	// maxExcerpt bounds a tool's input or result in a message. The model still gets all of it.
	maxExcerpt = 64 << 10
	maxGist    = 200
)

func (r *run) say(kind agent.MessageKind, body string) {
	if !text.Blank(body) {
		r.host.Message(agent.Message{Kind: kind, Body: text.MendBody(body)})
	}
}

func (r *run) assistant(l *line) {
	if l.IsAPIError { // The run's failure says it, or a subagent's result.
		if l.ParentToolUseID == "" {
			r.faults.kind = l.Error
		}
		return
	}
	if l.ParentToolUseID != "" { // A subagent's replies are not streamed, so only Claude Code knows what they cost.
		r.meter.ask(r.process)
	}
	for _, b := range l.Message.Content {
		switch b.Type {
		case "text":
			r.say(agent.Text, b.Text)
		case "thinking":
			r.say(agent.Thought, b.Thinking)
		case "tool_use":
			var input any = b.Input
			if len(b.Input) > maxExcerpt {
				input = excerpt(string(b.Input))
			}
			r.host.Message(agent.Message{
				Kind: agent.ToolCall, Body: gist(b.Name, b.Input),
				Data: encode(object{"tool": b.Name, "input": input, "id": b.ID}),
			})
		}
	}
}

func (r *run) toolResults(l *line) {
	for _, b := range l.Message.Content {
		if b.Type != "tool_result" {
			continue
		}
		var parts []string
		for _, part := range b.Content {
			if part.Type != "text" {
				part.Text = "[" + part.Type + "]"
			}
			parts = append(parts, part.Text)
		}
		body := excerpt(strings.Join(parts, "\n"))
		if text.Blank(body) {
			body = "(no output)"
		}
		r.host.Message(agent.Message{
			Kind: agent.ToolResult, Body: body, Data: encode(object{"id": b.ToolUseID, "isError": b.IsError}),
		})
	}
}

// gist is a tool call on one line: the tool's name, and the part of its input that says most.
func gist(tool string, input json.RawMessage) string {
	fields := decode[object](input)
	for _, key := range []string{
		"command", "file_path", "notebook_path", "pattern", "url", "query", "skill", "subject", "description", "status",
	} {
		if value, _ := fields[key].(string); !text.Blank(value) {
			return text.MendLine(tool + ": " + cut(strings.Join(strings.Fields(value), " "), maxGist))
		}
	}
	return text.MendLine(tool)
}

func excerpt(s string) string { return cut(text.Mend(s), maxExcerpt) }

func cut(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return text.Prefix(s, n) + text.CutMark
}

// encode leaves characters such as & and > as they are, for people who read a command in its JSON.
func encode(value object) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It holds only what was decoded from JSON.
	return bytes.TrimSpace(b.Bytes())
}
