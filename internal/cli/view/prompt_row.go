package view

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// promptRow is a prompt's line in a list.
type promptRow struct {
	mark       term.Styled
	number     int // 0 if it is not known yet
	label      string
	notes      []term.Styled
	isFollowUp bool
}

// resultStyles has the symbol, the words and the colour for each result that checks decide. The others are shown by status.
var resultStyles = map[client.PromptResult]struct {
	mark, text string
	colour     color.Attribute
}{
	client.PromptResultPassed:         {"✓", "passed", color.FgGreen},
	client.PromptResultFixed:          {"✓", "fixed", color.FgGreen},
	client.PromptResultUnchecked:      {"✓", "unchecked", color.Faint},
	client.PromptResultAlreadyFailing: {"!", "already failing", color.FgYellow},
	client.PromptResultUndone:         {"↩", "undone", color.FgYellow},
	client.PromptResultChecksFailed:   {"✗", "checks failed", color.FgRed},
	client.PromptResultCheckError:     {"✗", "check error", color.FgRed},
}

// workRows returns the row of a prompt, with its latest checks, and then those of its follow-ups.
func workRows(p *term.Printer, w *lookup.Work) []promptRow {
	first := newPromptRow(p, &w.Prompt)
	if last := w.Last(); len(w.FollowUps) > 0 && !last.Status.Finished() {
		doing := "being checked"
		if last.Undoes != nil {
			doing = "being undone"
		} else if last.FixAttempt > 0 {
			doing = "being fixed"
		}
		first.mark, first.notes[0] = StatusMark(p, last.Status), p.Faint(doing)
	}
	for _, k := range w.LastChecked().Checks {
		if k.Status != client.CheckStatusPending && k.Status != client.CheckStatusSkipped {
			first.notes = append(first.notes, checkNote(p, &k))
		}
	}
	rows := []promptRow{first}
	for _, later := range w.FollowUps {
		row := newPromptRow(p, &later)
		row.isFollowUp = true
		rows = append(rows, row)
	}
	return rows
}

// newPromptRow returns a row whose first note is the result or the status, unless the prompt is a completed undo or ran
// outside Errand.
func newPromptRow(p *term.Printer, pr *lookup.Prompt) promptRow {
	row := promptRow{mark: StatusMark(p, pr.Status), number: pr.Number, label: pr.Label()}
	if pr.Result != nil && pr.Undoes == nil && resultStyles[*pr.Result].mark != "" {
		style := resultStyles[*pr.Result]
		row.mark, row.notes = p.Paint(style.mark, style.colour), []term.Styled{p.Paint(style.text, style.colour)}
	} else if pr.Status != client.TaskStatusCompleted {
		row.notes = []term.Styled{p.Faint(StatusText(pr.Status))}
	}
	if pr.FixesLanding && pr.HasResult(client.PromptResultUnchecked) { // The landing that follows it runs the checks.
		row.notes = []term.Styled{p.Faint("for a landing")}
	}
	const roomForReason = 120 // On a narrower screen, "errand diff" gives the reason.
	if pr.Status.Finished() && pr.Stat == nil && p.Columns() < roomForReason {
		row.notes = append(row.notes, p.Faint("no diff"))
	} else if pr.Status.Finished() || pr.ChangedFiles() {
		row.notes = append(row.notes, ChangeSummary(p, pr))
	}
	if len(pr.ChangedTests) > 0 {
		row.notes = append(row.notes, p.Paint("edited "+term.Plural(len(pr.ChangedTests), "test file"), color.FgYellow))
	}
	return row
}

// rowLayout has the widths of a list's columns.
type rowLayout struct{ digits, label int }

// followUpIndent is how much further right than its prompt a follow-up starts.
const followUpIndent = 2

func layoutOf(p *term.Printer, rows []promptRow) (l rowLayout) {
	for _, row := range rows {
		width := term.Width(row.label)
		if row.isFollowUp {
			width += followUpIndent
		}
		l.digits, l.label = max(l.digits, len(strconv.Itoa(row.number))), max(l.label, width)
	}
	l.label = min(l.label, p.Columns()/2-8)
	return l
}

// print prints a row. Notes that do not fit continue on the next line.
func (l rowLayout) print(p *term.Printer, row promptRow) {
	number := fmt.Sprintf("%*d", l.digits, row.number)
	if row.number == 0 {
		number = strings.Repeat(" ", l.digits)
	}
	if row.isFollowUp {
		row.mark, l.label = term.Styled(strings.Repeat(" ", followUpIndent))+p.Faint("↳"), l.label-followUpIndent
	}
	line := row.mark + " " + p.Bold(number) + "  " + p.Paint(term.Pad(row.label, l.label))
	margin := term.Width(line)
	for i, note := range row.notes {
		if i > 0 && term.Width(line)+2+term.Width(note) > p.Columns() {
			p.Linef("%s", line)
			line = term.Styled(strings.Repeat(" ", margin))
		}
		line += "  " + note
	}
	p.Linef("%s", line)
}
