package claude

import (
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

func (r *run) reportMessage(kind agent.MessageKind, body string) {
	if !text.Blank(body) {
		r.host.Message(agent.Message{Kind: kind, Body: text.SanitizeBody(body)})
	}
}

func (r *run) assistant(l *line) {
	if l.IsAPIError { // The error is reported in the run's failure or in the subagent's result.
		if l.ParentToolUseID == "" {
			r.errorTracker.kind = l.Error
		}
		return
	}
	if l.ParentToolUseID != "" { // A subagent's replies are not streamed, so only Claude Code knows what they cost.
		r.usageMeter.ask(r.process)
	}
	for _, b := range l.Message.Content {
		switch b.Type {
		case "text":
			r.reportMessage(agent.Text, b.Text)
		case "thinking":
			r.reportMessage(agent.Thought, b.Thinking)
		case "tool_use":
			r.host.Message(agent.Message{Kind: agent.ToolCall, Body: agent.Gist(b.Name, b.Input), Data: agent.CallData(b.ID, b.Name, b.Input)})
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
		body := agent.Excerpt(strings.Join(parts, "\n"))
		if text.Blank(body) {
			body = "(no output)"
		}
		r.host.Message(agent.Message{
			Kind: agent.ToolResult, Body: body, Data: agent.Encode(object{"id": b.ToolUseID, "isError": b.IsError}),
		})
	}
}
