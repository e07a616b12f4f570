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

// leadingFields come first, in the order in which a person reads them. The others follow by name.
var leadingFields = []string{"tool", "input", "command", "file_path", "old_string", "new_string", "content", "plan"}

// editFields hold the text that an edit takes out or puts in.
var editFields = map[string]struct {
	mark   string
	colour color.Attribute
}{"old_string": {"- ", color.FgRed}, "new_string": {"+ ", color.FgGreen}, "content": {"+ ", color.FgGreen}}

// details draws what a question is about. A person approves on the strength of it, so it leaves nothing out:
// every field is there in full, and a character that a terminal would act on or hide is shown as a sign.
func (v *Execution) details(details json.RawMessage) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(details, &fields) != nil {
		v.field("details", details)
		return
	}
	v.fields(fields, true)
}

// planOf returns the plan of a request for approval whose prompt and details are both just that, so that it is shown once.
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

// field draws a value of several lines further in than any name, so that it cannot pass for another field.
func (v *Execution) field(name string, value json.RawMessage) {
	var shown string
	if !bytes.HasPrefix(value, []byte(`"`)) || json.Unmarshal(value, &shown) != nil {
		var indented bytes.Buffer
		_ = json.Indent(&indented, value, "", "  ") // It was decoded from JSON.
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
		shown = strings.TrimSuffix(shown, "\n") // Elsewhere a last, empty line is part of what changes.
	}
	for line := range strings.SplitSeq(shown, "\n") {
		if isEdit {
			v.Verbatim(v.Faint("  │   "), edit.mark+line, edit.colour)
		} else {
			v.Verbatim(v.Faint("  │   "), line)
		}
	}
}
