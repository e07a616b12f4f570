package agent

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/errand/errand/internal/base/text"
)

const (
	// MaxExcerpt bounds a tool's input or result in a message. The model still gets all of it.
	MaxExcerpt = 64 << 10
	// MaxGist limits the part of a tool's input that [Gist] shows.
	MaxGist = 200
)

// Excerpt truncates a tool's input or result to the size that a message holds.
func Excerpt(s string) string { return Cut(s, MaxExcerpt) }

// Gist summarizes a tool call on one line: the tool's name, and the most informative field of its input.
func Gist(tool string, input json.RawMessage) string {
	var fields map[string]any
	_ = json.Unmarshal(input, &fields) // An input that is not an object has no fields.
	for _, key := range []string{
		"command", "file_path", "notebook_path", "pattern", "url", "query", "skill", "subject", "description", "status",
	} {
		if value, _ := fields[key].(string); !text.Blank(value) {
			return text.SanitizeLine(tool + ": " + Cut(strings.Join(strings.Fields(value), " "), MaxGist))
		}
	}
	return text.SanitizeLine(tool)
}

// CallData is the data of a [ToolCall] message. An input that is too large becomes a string with its start.
func CallData(id, tool string, input json.RawMessage) json.RawMessage {
	var shown any = input
	if len(input) > MaxExcerpt {
		shown = Excerpt(string(input))
	}
	return Encode(map[string]any{"id": id, "tool": tool, "input": shown})
}

// Cut sanitizes s, and replaces whatever follows its first n bytes with a truncation mark.
func Cut(s string, n int) string {
	if s = text.Sanitize(s); len(s) <= n {
		return s
	}
	return text.Prefix(s, n) + text.CutMark
}

// Encode encodes a value that cannot fail to encode, such as one decoded from JSON. It does not escape & and >, so that
// commands stay readable.
func Encode(value any) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(b.Bytes())
}
