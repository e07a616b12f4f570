package view

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// leadingFields are printed first, in this order. Other fields follow alphabetically.
var leadingFields = []string{"tool", "input", "command", "file_path", "old_string", "new_string", "content", "plan"}

// editFields are the fields with the text that an edit removes or adds, and how to mark their lines.
var editFields = map[string]struct {
	mark   string
	colour color.Attribute
}{"old_string": {"- ", color.FgRed}, "new_string": {"+ ", color.FgGreen}, "content": {"+ ", color.FgGreen}}

// details prints a question's details. A person's approval relies on them, so nothing is left out: every field is
// printed in full, and control and invisible characters are made visible.
func (v *Execution) details(details json.RawMessage) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(details, &fields) != nil {
		v.field("details", details)
		return
	}
	v.fields(fields, true)
}

// planOf returns the plan in a plan approval question. ok is true if the question's prompt is that same plan, so that
// the caller can show it only once.
func planOf(q *client.Question) (plan string, ok bool) {
	var details struct{ Input struct{ Plan string } }
	if q.Kind != client.InterventionKindPlan || q.Details == nil || json.Unmarshal(*q.Details, &details) != nil {
		return "", false
	}
	plan = strings.TrimSpace(details.Input.Plan)
	return plan, plan == strings.TrimSpace(q.Prompt)
}

func (v *Execution) fields(fields map[string]json.RawMessage, outermost bool) {
	rank := func(name string) int { return slices.Index(append(slices.Clone(leadingFields), name), name) }
	byRank := func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(fields), byRank) {
		var input map[string]json.RawMessage
		if outermost && name == "input" && json.Unmarshal(fields[name], &input) == nil {
			v.fields(input, false)
		} else {
			v.field(name, fields[name])
		}
	}
}

// field prints a name and its value. A value of several lines is indented further than any name, so that it cannot
// imitate another field.
func (v *Execution) field(name string, value json.RawMessage) {
	var shown string
	if !bytes.HasPrefix(value, []byte(`"`)) || json.Unmarshal(value, &shown) != nil {
		var indented bytes.Buffer
		_ = json.Indent(&indented, value, "", "  ") // It is valid, since it was decoded from JSON.
		shown = indented.String()
	}
	label := v.Faint("  │ " + term.ShowControls(name) + ":")
	edit, isEdit := editFields[name]
	if !isEdit && !strings.Contains(shown, "\n") {
		v.Verbatim(label+" ", shown)
		return
	}
	v.Linef("%s", label)
	if name == "content" || name == "plan" {
		shown = strings.TrimSuffix(shown, "\n") // In other fields, a final newline is part of the edit.
	}
	for line := range strings.SplitSeq(shown, "\n") {
		if isEdit {
			v.Verbatim(v.Faint("  │   "), edit.mark+line, edit.colour)
		} else {
			v.Verbatim(v.Faint("  │   "), line)
		}
	}
}
