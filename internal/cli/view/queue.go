package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// Session prints a session with all its prompts.
func Session(p *term.Printer, q *lookup.Queue, hint cmdutil.Hinter) {
	s := q.Session
	p.Linef("%s  %s", p.Bold(lookup.SessionTitle(s)), p.Faint(s.Id))
	var facts []string
	if q.Session.Source != client.SessionSourceErrand {
		facts = append(facts, "from "+SourceName(q.Session.Source))
	}
	if q.Session.IsInTerminal {
		facts = append(facts, "in a terminal")
	}
	if s.Bot != nil {
		facts = append(facts, "bot "+s.Bot.Name)
	}
	if s.Project != nil {
		facts = append(facts, "project "+*s.Project)
	}
	if s.Branch != nil {
		facts = append(facts, "branch "+*s.Branch)
	}
	if !q.HasNoAgent() {
		facts = append(facts, map[bool]string{true: "auto on", false: "auto off"}[s.AutoExecute])
	}
	p.Linef("%s\n", p.Faint(strings.Join(facts, ", ")))
	if len(q.Prompts) == 0 {
		p.Linef("It has no prompts. To queue one: %s", hint("queue add", "PROMPT"))
	}
	PromptList(p, q, q.Works())
	for _, warning := range q.Session.ImportWarnings {
		p.Linef("%s %s", p.Paint("Import warning:", color.FgYellow), warning)
	}
	WhyIdle(p, q, hint)
	Landing(p, q, hint)
}

// UpcomingPrompts prints the prompts that are running or waiting, and why the queue is idle if it is.
func UpcomingPrompts(p *term.Printer, q *lookup.Queue, hint cmdutil.Hinter) {
	isPast := func(w lookup.Work) bool { return w.Last().Status.Finished() && q.FailedNote(&w.Prompt) == "" }
	if open := slices.DeleteFunc(q.Works(), isPast); len(open) > 0 {
		p.Linef("")
		PromptList(p, q, open)
	}
	WhyIdle(p, q, hint)
}

// PromptList prints a row for each of works, which belong to q, with its follow-ups beneath it. A failed prompt and its
// retry share one row.
func PromptList(p *term.Printer, q *lookup.Queue, works []lookup.Work) {
	var rows []promptRow
	undone, interrupted := q.UndoneBy(), q.Interrupted()
	for _, w := range works {
		if q.ShownAs(&w.Prompt).Number != w.Number {
			continue
		}
		own := workRows(p, &w)
		switch {
		case w.Number == interrupted:
			own[0].mark = StatusMark(p, client.TaskStatusStopped)
			own[0].notes = slices.Insert(own[0].notes, 0, p.Faint("not seen to end"))
		case w.Last().Status == client.TaskStatusInProgress && IsDelayed(q.Session.CurrentExecution):
			own[len(own)-1].notes[0] = p.Faint(StatusText(lookup.StatusPending))
		}
		for i := range own {
			if by := undone[own[i].number]; by != 0 && !w.HasResult(client.PromptResultUndone) {
				own[i].notes = append(own[i].notes, p.Paint("undone by "+strconv.Itoa(by), color.FgYellow))
			}
		}
		if note := q.FailedNote(&w.Prompt); note != "" {
			own[0].notes = append(own[0].notes, p.Paint(note, color.FgYellow))
		}
		rows = append(rows, own...)
	}
	layout := layoutOf(p, rows)
	for _, row := range rows {
		layout.print(p, row)
	}
}

// StatusMark returns the symbol for a prompt's status.
func StatusMark(p *term.Printer, status client.TaskStatus) term.Styled {
	switch status {
	case lookup.StatusPending:
		return p.Faint("○")
	case client.TaskStatusCompleted:
		return p.Paint("✓", color.FgGreen)
	case client.TaskStatusFailed, client.TaskStatusTimeout:
		return p.Paint("✗", color.FgRed)
	case client.TaskStatusStopped:
		return p.Paint("■", color.FgYellow)
	case client.TaskStatusPendingAction:
		return p.Paint("?", color.FgYellow, color.Bold)
	default:
		return p.Paint("●", color.FgCyan)
	}
}

// StatusText returns a prompt's status in words.
func StatusText(status client.TaskStatus) string {
	switch status {
	case lookup.StatusPending:
		return "waits"
	case client.TaskStatusInProgress:
		return "running"
	case client.TaskStatusPendingAction:
		return "needs an answer"
	case client.TaskStatusTimeout:
		return "timed out"
	default:
		return term.EnumText(status)
	}
}

// ChangeSummary summarizes what a prompt changed, such as "2 files +10 -3".
func ChangeSummary(p *term.Printer, pr *lookup.Prompt) term.Styled {
	switch {
	case pr.Stat == nil:
		return p.Faint("no diff: " + term.Shorten(text.Of(pr.NoDiffReason), 100))
	case !pr.IsDiffFinal:
		return totals(p, *pr.Stat) + p.Faint(" so far")
	}
	return totals(p, *pr.Stat)
}

var holdReasons = map[client.HoldReason]string{
	client.HoldReasonFailed:      "a prompt failed",
	client.HoldReasonStopped:     "a person stopped it",
	client.HoldReasonInterrupted: "a queued prompt was not seen to end in its terminal, and may be partly or wholly done",
	client.HoldReasonTimeout:     "a prompt timed out",
	client.HoldReasonPaused:      "a prompt completed just as it was paused",
	client.HoldReasonBudget:      "the session has passed its token budget or its cost limit, and going on grants as much again",
	client.HoldReasonChecks:      "a prompt's checks do not pass",
	client.HoldReasonRepository:  "a prompt ran, but left its git repository in a state that Errand will not commit or build on",
	client.HoldReasonTaskBusy:    "another session of its task is running, and it goes on when that one ends",
}

// WhyIdle prints why the session's queue is not advancing, and the commands that resume it. It prints nothing if the
// queue is advancing or empty.
func WhyIdle(p *term.Printer, q *lookup.Queue, hint cmdutil.Hinter) {
	s, waiting := q.Session, q.Waiting()
	switch {
	case q.Running() && s.CurrentExecution.Status == client.TaskStatusPendingAction:
		p.Linef("\nIt waits for an answer. To give one: %s", hint("queue follow"))
	case q.Running() && s.CurrentExecution.Status == client.TaskStatusPaused:
		p.Linef("\nThe agent is paused. To go on: %s", hint("task resume"))
	case q.Running():
		// Say nothing about a prompt that has only just started, since it is about to be claimed.
		if e := s.CurrentExecution; IsDelayed(e) || e.WaitingFor != nil && time.Since(e.CreatedAt) >= ExplainAfter {
			p.Linef("\nIt is waiting for %s", WaitFor(e, hint))
			if e.RetryOf != nil && e.RetryOf.Error != nil {
				p.Linef("  %s %s", p.Faint("The attempt before:"), term.Shorten(e.RetryOf.Error.Message, 200))
			}
		}
	case q.Session.IsInTerminal && len(waiting) == 0 && slices.ContainsFunc(q.Prompts, func(pr lookup.Prompt) bool { return !pr.Status.Finished() }):
		p.Linef("\nIt is waiting for a turn to end in its terminal.")
		lostTerminalAdvice(p, s, hint)
	case len(waiting) == 0:
	case q.HasNoAgent():
		if q.HeldInTerminal() {
			interruptedInTerminal(p, q, hint)
		}
		p.Linef("\nIt is waiting for a bot. To give it one: %s", hint("session open", s.Id))
		if q.Session.Source == client.SessionSourceClaudeCode {
			p.Linef("Or resume it in a terminal with Errand's hooks: claude --resume %s", term.ShellQuote(text.Of(s.ExternalId)))
		}
	case q.Session.IsInTerminal && s.HoldReason == nil && s.AutoExecute:
		p.Linef("\nIt is waiting for a turn to end in its terminal. If Claude Code is idle there, type any prompt.")
		lostTerminalAdvice(p, s, hint)
	case q.HeldInTerminal():
		interruptedInTerminal(p, q, hint)
	case s.HoldReason != nil:
		holdReason(p, q, hint)
	case s.CurrentExecution == nil && !q.Session.IsInTerminal:
		p.Linef("\nThe session has not started.")
		runOrSkip(p, waiting, hint)
	default:
		p.Linef("\n%s", p.Paint("The queue stands still: auto is off.", color.FgYellow, color.Bold))
		p.Table([][]string{{"  To run one prompt", hint("queue next")}, {"  To run them all", hint("queue auto", "on")}})
	}
}

// holdReason explains why a queue with waiting prompts is held.
func holdReason(p *term.Printer, q *lookup.Queue, hint cmdutil.Hinter) {
	reason := *q.Session.HoldReason
	p.Linef("\n%s %s.", p.Paint("The queue is held:", color.FgYellow, color.Bold), holdReasons[reason])
	if e := q.Session.CurrentExecution; reason == client.HoldReasonRepository && e != nil && e.Error != nil {
		p.Block("  ", e.Error.Message)
	}
	switch failed := q.Failed(); {
	case reason == client.HoldReasonTaskBusy:
	case failed != nil && reason == client.HoldReasonChecks:
		recheckOrSkip(p, q, hint)
	case failed != nil:
		retryOrSkip(p, q, hint)
	default:
		runOrSkip(p, q.Waiting(), hint)
	}
}

func runOrSkip(p *term.Printer, waiting []*lookup.Prompt, hint cmdutil.Hinter) {
	next := waiting[0]
	p.Table([][]string{
		{"  Next is", fmt.Sprintf("prompt %d: %s", next.Number, next.Label())},
		{"  To run it", hint("queue next")},
		{"  To skip it", hint("queue skip", strconv.Itoa(next.Number))},
	})
}

// DescribeAction returns a line such as "Removed prompt 3: Add tests". It quotes the prompt, because the number may now
// belong to another one.
func DescribeAction(verb string, p *lookup.Prompt) string {
	return fmt.Sprintf("%s prompt %d: %s", verb, p.Number, p.Label())
}

// settingsAtFault has the task's setting that causes a failure, by the failure's code. A session keeps the value that it began
// with, so only a restart picks up a corrected one.
var settingsAtFault = map[string]struct{ flag, value string }{"BASE_NOT_FOUND": {"base", "BRANCH"}, "PROJECT_REQUIRED": {"project", "NAME"}}

// retryOrSkip prints the commands that retry or skip a prompt that did not complete.
func retryOrSkip(p *term.Printer, q *lookup.Queue, hint cmdutil.Hinter) {
	failed := q.ShownAs(q.Failed())
	rows := [][]string{
		{"  Not completed", fmt.Sprintf("prompt %d: %s", failed.Number, failed.Label())},
		{"  To retry it", hint("queue retry")},
		{"  To skip it", hint("queue skip")},
	}
	if e := q.Session.CurrentExecution; e != nil && e.Error != nil {
		if s, isKnown := settingsAtFault[e.Error.Code]; isKnown {
			rows = append(rows, []string{"  To set its " + s.flag, hint("task edit", "--"+s.flag, s.value) + " && " + hint("task restart")})
		}
	}
	p.Table(rows)
}

// recheckOrSkip says what Retry and Skip do to a prompt whose checks hold the queue.
func recheckOrSkip(p *term.Printer, q *lookup.Queue, hint cmdutil.Hinter) {
	failed := q.ShownAs(q.Failed())
	w, number := q.WorkOf(failed), strconv.Itoa(failed.Number)
	retry, skip := "Retry runs only the checks again, with new fixes if they fail", "Skip keeps the work as it is, and goes on with the queue"
	isUndone := q.UndoneBy()[failed.Number] != 0
	switch {
	case failed.Status == lookup.StatusPending:
		retry = "Retry runs prompt " + number
	case q.Session.Runner == nil, failed.HasResult(client.PromptResultUndone):
		retry = "Retry gives the bot the prompt again"
	}
	if isUndone {
		skip = "Skip goes on without the work, which has been undone"
	}
	p.Linef("  Prompt %s: %s", number, failed.Label())
	steps := [][2]string{{retry, hint("queue retry")}, {skip, hint("queue skip")}}
	if failed.SubtaskID != nil {
		steps = slices.Insert(steps, 0, [2]string{"To read the checks' output", hint("queue show", strconv.Itoa(w.LastChecked().Number))})
	}
	if failed.ChangedFiles() && q.Session.Runner != nil && !isUndone {
		steps = append(steps, [2]string{"To take the work back before you skip it", hint("undo", number)})
	}
	for _, step := range steps {
		p.Linef("  %s:\n    %s", step[0], step[1])
	}
}

// NotPassed says why the given prompts keep a session from counting as passed.
func NotPassed(p *term.Printer, q *lookup.Queue, prompts []lookup.Prompt, hint cmdutil.Hinter) {
	for _, pr := range prompts {
		what := "The checks do not pass after prompt %d."
		if pr.HasResult(client.PromptResultUndone) {
			what = "Prompt %d was undone, because its checks kept failing."
		} else if pr.HasResult(client.PromptResultAlreadyFailing, client.PromptResultFixed) {
			what = "A check that was failing before prompt %d still fails."
		}
		p.Linef("\n%s", p.Paint(fmt.Sprintf(what, pr.Number), color.FgYellow, color.Bold))
		p.Linef("  %s %s", p.Faint("To see why:"), hint("queue show", strconv.Itoa(pr.Number)))
		if pr.HasResult(client.PromptResultUndone) {
			warnOfRollback(p, q, &pr, hint)
		}
	}
}

// warnOfRollback says what "errand undo" would have said before it took a prompt back, and how to restore the prompt.
func warnOfRollback(p *term.Printer, q *lookup.Queue, pr *lookup.Prompt, hint cmdutil.Hinter) {
	var redo []string
	undone := q.UndoneBy()
	for _, part := range append([]lookup.Prompt{*pr}, q.WorkOf(pr).FollowUps...) {
		if by := undone[part.Number]; by != 0 && part.Undoes == nil && part.ChangedFiles() {
			redo = append(redo, hint("undo", strconv.Itoa(by)))
		}
	}
	if len(redo) == 0 {
		return
	}
	p.Linef("  Any edit that you made while the agent was writing was undone too.")
	p.Linef("  %s %s", p.Faint("To see the files:"), hint("diff", strconv.Itoa(pr.Number), "--stat"))
	p.Linef("  %s %s", p.Faint("To bring it all back:"), strings.Join(redo, " && "))
}

// SourceName returns the display name of the program in which a session began.
func SourceName(source client.SessionSource) string {
	if source == client.SessionSourceClaudeCode {
		return "Claude Code"
	}
	return term.Capitalize(term.EnumText(source))
}
