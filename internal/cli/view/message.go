package view

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// briefLines is how many lines of a thought or a tool result are shown when Brief is set.
const briefLines = 3

// Message prints a message from an agent or a person, in the style for its kind.
func (v *Execution) Message(m *client.Message) {
	switch m.Kind {
	case client.MessageKindLog:
		v.Block(v.Faint("  │ "), m.Body)
	case client.MessageKindToolCall:
		call, rest, _ := strings.Cut(strings.TrimSpace(m.Body), "\n")
		v.Linef("%s %s", v.Paint("▸", color.FgCyan), call)
		v.excerpt(rest, color.Faint)
	case client.MessageKindToolResult:
		var result struct{ IsError bool }
		if m.Data != nil && json.Unmarshal(*m.Data, &result) == nil && result.IsError {
			v.excerpt(m.Body, color.FgRed)
		} else {
			v.excerpt(m.Body, color.Faint)
		}
	case client.MessageKindThought:
		v.Linef("%s %s", v.Paint("›", color.FgMagenta), v.Faint(authorOf(m)+" thinks"))
		v.excerpt(m.Body, color.Faint, color.Italic)
	default:
		v.Linef("%s %s", v.Paint("›", color.FgMagenta), v.Faint(authorOf(m)))
		v.Block(v.Faint("  │ "), m.Body)
		v.lastMessage = m.Body
	}
	for _, file := range m.Attachments {
		v.Linef("%s%s %s", v.Faint("  │ "), file.FileName, v.Faint("attached, "+term.FormatBytes(file.FileSize)))
	}
}

func authorOf(m *client.Message) string {
	if m.Author == nil {
		return "Errand"
	}
	return m.Author.Name
}

// excerpt prints text, or only its first lines when Brief is set.
func (v *Execution) excerpt(body string, attributes ...color.Attribute) {
	if v.Brief {
		lines := strings.Split(strings.TrimRight(term.Escape(body), "\n"), "\n")
		if more := len(lines) - briefLines; more > 1 {
			lines = append(lines[:briefLines], "… "+term.Plural(more, "more line"))
		}
		width := v.Columns() - utf8.RuneCountInString("  │ ")
		for i, line := range lines {
			if utf8.RuneCountInString(line) > width {
				lines[i] = string([]rune(line)[:width-1]) + "…"
			}
		}
		body = strings.Join(lines, "\n")
	}
	v.Block(v.Faint("  │ "), body, attributes...)
}
