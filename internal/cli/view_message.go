package cli

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/client"
)

// briefLines is how much a brief view shows of a thought or of a tool's result.
const briefLines = 3

func (v *view) message(m *client.Message) {
	switch m.Kind {
	case client.MessageKindLog:
		v.block(v.faint("  │ "), m.Body)
	case client.MessageKindToolCall:
		call, rest, _ := strings.Cut(strings.TrimSpace(m.Body), "\n")
		v.linef("%s %s", v.paint("▸", color.FgCyan), call)
		v.aside(rest, color.Faint)
	case client.MessageKindToolResult:
		var result struct{ IsError bool }
		if m.Data != nil && json.Unmarshal(*m.Data, &result) == nil && result.IsError {
			v.aside(m.Body, color.FgRed)
		} else {
			v.aside(m.Body, color.Faint)
		}
	case client.MessageKindThought:
		v.linef("%s %s", v.paint("›", color.FgMagenta), v.faint(authorOf(m)+" thinks"))
		v.aside(m.Body, color.Faint, color.Italic)
	default:
		v.linef("%s %s", v.paint("›", color.FgMagenta), v.faint(authorOf(m)))
		v.block(v.faint("  │ "), m.Body)
		v.lastWords = m.Body
	}
	for _, file := range m.Attachments {
		v.linef("%s%s %s", v.faint("  │ "), file.FileName, v.faint("attached, "+size(file.FileSize)))
	}
}

func authorOf(m *client.Message) string {
	if m.Author == nil {
		return "Errand"
	}
	return m.Author.Name
}

// aside draws text of which a brief view shows only the start.
func (v *view) aside(body string, attributes ...color.Attribute) {
	if v.brief {
		lines := strings.Split(strings.TrimRight(harmless(body), "\n"), "\n")
		if more := len(lines) - briefLines; more > 1 {
			lines = append(lines[:briefLines], "… "+count(more, "more line"))
		}
		width := v.columns() - utf8.RuneCountInString("  │ ")
		for i, line := range lines {
			if utf8.RuneCountInString(line) > width {
				lines[i] = string([]rune(line)[:width-1]) + "…"
			}
		}
		body = strings.Join(lines, "\n")
	}
	v.block(v.faint("  │ "), body, attributes...)
}
