package clinecli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/jsonfile"
)

// replies returns a function that reads the replies to the given number of prompts. It ignores prompts that Cline added
// after the outline was read.
func (s session) replies(prompts int) func(context.Context) iter.Seq2[history.Message, error] {
	return func(ctx context.Context) iter.Seq2[history.Message, error] {
		return func(yield func(history.Message, error) bool) {
			subtask := -1
			for m, err := range messagesOf(ctx, s.stem+messagesSuffix) {
				if err != nil {
					if !errors.Is(err, jsonfile.ErrDamaged) { // The outline has warned of that.
						yield(history.Message{}, err)
					}
					return
				}
				if m.runs() > 0 {
					subtask++
				}
				if subtask == prompts {
					return
				}
				for _, reply := range m.replies() {
					reply.Subtask, reply.Time = max(subtask, 0), m.time
					if !text.Blank(reply.Body) && !yield(reply, nil) {
						return
					}
				}
			}
		}
	}
}

// replies returns everything in the message except a prompt. Notices and messages sent during a run become logs.
func (m message) replies() (all []history.Message) {
	add := func(kind agent.MessageKind, body string, data map[string]any) {
		reply := history.Message{Kind: string(kind), Body: text.SanitizeBody(body)}
		if data != nil {
			reply.Data, _ = json.Marshal(data) // It holds only what was decoded from JSON.
		}
		all = append(all, reply)
	}
	for _, b := range m.blocks {
		switch b.Get("type").Str {
		case "text":
			if m.role == "assistant" {
				add(agent.Text, b.Get("text").Str, nil)
			}
		case "thinking":
			add(agent.Thought, b.Get("thinking").Str, nil)
		case "tool_use":
			name, input := cmp.Or(b.Get("name").Str, "tool"), b.Get("input")
			add(agent.ToolCall, gist(name, input), map[string]any{"tool": name, "input": bounded(input), "id": b.Get("id").Str})
		case "tool_result", "tool-result":
			body, failed := outcome(b.Get("content"))
			if text.Blank(body) {
				body = "(no output)"
			}
			add(agent.ToolResult, agent.Excerpt(body), map[string]any{"id": b.Get("tool_use_id").Str, "isError": failed || b.Get("is_error").Bool()})
		}
	}
	if m.role != "assistant" && m.runs() == 0 {
		add(agent.Log, m.typed(), nil)
	}
	return all
}

// gist summarizes a tool call on one line: the tool's name, and the most informative field of its input.
func gist(tool string, input gjson.Result) string {
	for _, path := range []string{"path", "commands.0", "files.0.path", "queries.0", "requests.0.url", "question", "task"} {
		if value := input.Get(path).Str; !text.Blank(value) {
			return tool + ": " + text.Headline(value, agent.MaxGist)
		}
	}
	return tool
}

// outcome returns the text of a tool's result. Cline's own tools answer {query, result, error, success}, alone, in a
// list or encoded in a string; other tools answer text or blocks.
func outcome(content gjson.Result) (body string, failed bool) {
	if gjson.Valid(content.Str) && gjson.Get(content.Str, "[success,0.success].0").IsBool() {
		content = gjson.Parse(content.Str)
	}
	var parts []string
	for _, part := range content.Array() {
		switch success, kind := part.Get("success"), part.Get("type").Str; {
		case part.Type == gjson.String:
			parts = append(parts, part.Str)
		case success.IsBool() && part.Get("result").Exists():
			failed = failed || !success.Bool()
			parts = append(parts, strings.Trim(plain(part.Get("result"))+"\n"+part.Get("error").Str, "\n"))
		case kind == "text":
			parts = append(parts, part.Get("text").Str)
		case kind == "image":
			parts = append(parts, "[image]")
		default:
			parts = append(parts, plain(part))
		}
	}
	return strings.Join(parts, "\n"), failed
}

// plain returns a string as it is, and any other value as normalized JSON, regardless of how the file formats it.
func plain(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value.Value()) != nil { // a number out of range
		return value.Raw
	}
	return strings.TrimSpace(b.String())
}

// bounded returns a tool's input, or its start as a string if it is not an object or is too large.
func bounded(input gjson.Result) any {
	spelled := plain(input)
	if input.IsObject() && len(spelled) <= agent.MaxExcerpt {
		return json.RawMessage(spelled)
	}
	return agent.Excerpt(spelled)
}
