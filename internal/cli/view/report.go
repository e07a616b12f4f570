package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// replyLines is how many lines of a reply or an error the report shows.
const replyLines = 4

// Report prints what needs a person, within a screen of that many rows, and then the totals and each prompt. hint builds
// the command lines.
func Report(p *term.Printer, r *lookup.Report, screenRows int, hint func(string) string) {
	const otherLines = 2 // the first heading, and the pager's prompt
	problems, reviews := splitReviews(r.Attention)
	switch room := screenRows - otherLines; {
	case len(r.Attention) == 0:
		p.Linef("%s", p.Paint("Nothing needs you.", color.FgGreen, color.Bold))
	case len(problems) == 0:
		p.Linef("%s", p.Bold("Ready for review ("+strconv.Itoa(len(reviews))+")"))
		attentionWithin(p, reviews, room, hint)
	default: // Work to review is good news, so it gets one line and whatever the problems leave.
		p.Linef("%s", p.Bold("Needs you ("+strconv.Itoa(len(problems))+")"))
		used := attentionWithin(p, problems, room-min(len(reviews), 1), hint)
		attentionWithin(p, reviews, room-used, hint)
	}
	p.Linef("\n%s", p.Bold("Since "+term.LocalTime(r.Since)))
	for _, line := range term.Wrap(describeResults(&r.Totals)+"\n"+describeSpending(&r.Totals), p.Columns()) {
		p.Linef("%s", line)
	}
	for _, s := range r.Sessions {
		reportSession(p, s, hint)
	}
}

func describeResults(t *client.ReportTotals) string {
	if t.Prompts == 0 {
		return "No prompt began. --since sets an earlier start."
	}
	var parts []string
	for _, count := range []struct {
		n    int
		what string
	}{
		{t.Passed, "passed"}, {t.Fixed, "fixed"}, {t.Unchecked, "unchecked"}, {t.AlreadyFailing, "already failing"},
		{t.Failed, "failed"}, {t.Undone, "undone"}, {t.Stopped, "stopped"}, {t.Running, "running"},
	} {
		if count.n > 0 {
			parts = append(parts, strconv.Itoa(count.n)+" "+count.what)
		}
	}
	return term.Plural(t.Prompts, "prompt") + ": " + strings.Join(parts, ", ")
}

func describeSpending(t *client.ReportTotals) string {
	var parts []string
	if t.TokenUsage > 0 {
		parts = append(parts, humanize.Comma(t.TokenUsage)+" tokens")
	}
	switch cost := t.Usage.CostUsd; {
	case cost != nil && t.UnpricedExecutions > 0:
		parts = append(parts, term.FormatDollars(*cost), "without "+term.Plural(t.UnpricedExecutions, "execution")+" that reported no cost")
	case cost != nil:
		parts = append(parts, term.FormatDollars(*cost))
	case t.Prompts == 0:
		return strings.Join(parts, "")
	default:
		parts = append(parts, noCost)
	}
	return term.Capitalize(strings.Join(parts, ", "))
}

func reportSession(p *term.Printer, s *lookup.ReportedSession, hint func(string) string) {
	p.Linef("\n%s  %s", p.Bold(term.Fit(s.Title, max(p.Columns()-len(s.ID)-2, 20))), p.Faint(s.ID))
	if s.Branch != nil {
		p.Linef("%s", p.Faint("branch "+*s.Branch))
	}
	var rows []promptRow
	var details []*lookup.PromptDetails // one for each row
	lastChecked := map[int]bool{}
	for _, pr := range s.Prompts {
		w := pr.Work()
		rows, details = append(rows, workRows(p, &w)...), append(details, &pr.PromptDetails)
		for _, later := range pr.FollowUps {
			details = append(details, &later)
		}
		lastChecked[w.LastChecked().Number] = true
	}
	for _, fix := range s.LandingFixes {
		at := slices.IndexFunc(rows, func(row promptRow) bool { return !row.isFollowUp && row.number > fix.Number })
		if at < 0 {
			at = len(rows)
		}
		rows, details = slices.Insert(rows, at, newPromptRow(p, &fix.Prompt)), slices.Insert(details, at, &fix)
	}
	layout := layoutOf(p, rows)
	for i, row := range rows {
		d, indent := details[i], strings.Repeat(" ", layout.digits+4)
		if row.isFollowUp {
			indent += strings.Repeat(" ", followUpIndent)
		}
		row.notes = append(row.notes, spentNotes(p, d)...)
		layout.print(p, row)
		inFull := hint(fmt.Sprintf("queue show %s %d", s.ID, d.Number))
		if d.Error == nil || !strings.HasSuffix(*d.Error, text.Of(d.Reply)) { // A script's error ends with its output.
			printStart(p, indent, text.Of(d.Reply), inFull)
		}
		printStart(p, indent, text.Of(d.Error), inFull, color.FgRed)
		for _, k := range d.Checks {
			if output := d.CheckOutputs[k.Name]; lastChecked[d.Number] && !text.Blank(output) {
				p.Linef("%s%s%s", indent, checkNote(p, &k), p.Faint(", which printed:"))
				printOutputExcerpt(p, indent, output)
			}
		}
	}
	if s.BranchState != nil || s.PullRequest != nil || s.LatestLanding != nil {
		// The report's first part says which work is ready for review.
		printReviewState(p, &s.ReviewState, true)
	}
}

// spentNotes returns the time that a prompt took and, if an agent worked on it, its cost.
func spentNotes(p *term.Printer, d *lookup.PromptDetails) (notes []term.Styled) {
	if d.Duration != nil {
		notes = append(notes, p.Faint(term.FormatSeconds(*d.Duration)))
	}
	if hadAgent := d.Continues == nil || d.FixAttempt > 0; d.CostUSD != nil {
		notes = append(notes, p.Faint(term.FormatDollars(*d.CostUSD)))
	} else if hadAgent && d.Status.Finished() {
		notes = append(notes, p.Faint(noCost))
	}
	return notes
}

// printStart prints the first lines of an agent's text and, if there is more, the command that shows it all.
func printStart(p *term.Printer, indent, body, command string, attributes ...color.Attribute) {
	margin := p.Faint(indent + "│ ")
	lines := term.Wrap(body, p.Columns()-term.Width(margin))
	for _, line := range lines[:min(len(lines), replyLines)] {
		p.Linef("%s%s", margin, p.Paint(line, attributes...))
	}
	if len(lines) > replyLines {
		p.Linef("%s%s", indent, p.Faint("The rest: "+command))
	}
}
