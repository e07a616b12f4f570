package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
)

// hinter gives the command line of another errand command on the same session.
type hinter func(command string, args ...string) string

// session draws a session with all its prompts.
func (p *printer) session(q *queue, hint hinter) {
	s := q.Session
	p.linef("%s  %s", p.bold(titleOf(s)), p.faint(s.Id))
	var facts []string
	if q.Session.Source != client.SessionSourceErrand {
		facts = append(facts, "from "+sourceWords(q.Session.Source))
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
	if !q.hasNobody() {
		facts = append(facts, map[bool]string{true: "auto on", false: "auto off"}[s.AutoExecute])
	}
	p.linef("%s\n", p.faint(strings.Join(facts, ", ")))
	if len(q.Prompts) == 0 {
		p.linef("It has no prompts. To queue one: %s", hint("queue add", "PROMPT"))
	}
	p.prompts(q, q.Prompts)
	for _, warning := range q.Session.ImportWarnings {
		p.linef("%s %s", p.paint("Import warning:", color.FgYellow), warning)
	}
	p.standstill(q, hint)
}

// outlook draws the prompts that run or wait.
func (p *printer) outlook(q *queue, hint hinter) {
	isPast := func(pr prompt) bool { return pr.Status.Finished() && q.failedNote(&pr) == "" }
	if open := slices.DeleteFunc(slices.Clone(q.Prompts), isPast); len(open) > 0 {
		p.linef("")
		p.prompts(q, open)
	}
	p.standstill(q, hint)
}

func (p *printer) prompts(q *queue, prompts []prompt) {
	width, digits, undone := 0, len(strconv.Itoa(len(q.Prompts))), q.undone()
	for _, pr := range prompts {
		width = max(width, utf8.RuneCountInString(pr.label()))
	}
	interrupted := q.interrupted()
	for _, pr := range prompts {
		if q.shownAs(&pr).Number != pr.Number {
			continue
		}
		var notes []string
		switch {
		case pr.Number == interrupted:
			pr.Status = client.TaskStatusStopped
			notes = append(notes, string(p.faint("not seen to end")))
		case pr.Status == client.TaskStatusInProgress && isHeldUp(q.Session.CurrentExecution):
			notes = append(notes, string(p.faint(statusWords(statusPending))))
		case pr.Status != client.TaskStatusCompleted:
			notes = append(notes, string(p.faint(statusWords(pr.Status))))
		}
		if pr.Status.Finished() || pr.changedFiles() {
			notes = append(notes, string(p.changes(&pr)))
		}
		if by := undone[pr.Number]; by != 0 {
			notes = append(notes, string(p.paint("undone by "+strconv.Itoa(by), color.FgYellow)))
		}
		if note := q.failedNote(&pr); note != "" {
			notes = append(notes, string(p.paint(note, color.FgYellow)))
		}
		p.linef("%s %s  %s  %s", p.mark(pr.Status), p.bold(fmt.Sprintf("%*d", digits, pr.Number)),
			fmt.Sprintf("%-*s", width, pr.label()), styled(strings.Join(notes, "  ")))
	}
}

func (p *printer) mark(status client.TaskStatus) styled {
	switch status {
	case statusPending:
		return p.faint("○")
	case client.TaskStatusCompleted:
		return p.paint("✓", color.FgGreen)
	case client.TaskStatusFailed, client.TaskStatusTimeout:
		return p.paint("✗", color.FgRed)
	case client.TaskStatusStopped:
		return p.paint("■", color.FgYellow)
	case client.TaskStatusPendingAction:
		return p.paint("?", color.FgYellow, color.Bold)
	default:
		return p.paint("●", color.FgCyan)
	}
}

func statusWords(status client.TaskStatus) string {
	switch status {
	case statusPending:
		return "waits"
	case client.TaskStatusInProgress:
		return "running"
	case client.TaskStatusPendingAction:
		return "needs an answer"
	case client.TaskStatusTimeout:
		return "timed out"
	default:
		return words(status)
	}
}

// changes says in a few words what a prompt changed.
func (p *printer) changes(pr *prompt) styled {
	switch {
	case pr.Stat == nil:
		return p.faint("no diff: " + shorten(text.Of(pr.NoDiffReason), 100))
	case !pr.IsDiffFinal:
		return p.stat(*pr.Stat) + p.faint(" so far")
	}
	return p.stat(*pr.Stat)
}

var holds = map[client.HoldReason]string{
	client.HoldReasonFailed:      "a prompt failed",
	client.HoldReasonStopped:     "a person stopped it",
	client.HoldReasonInterrupted: "a queued prompt was not seen to end in its terminal, and may be partly or wholly done",
	client.HoldReasonTimeout:     "a prompt timed out",
	client.HoldReasonPaused:      "a prompt completed just as it was paused",
	client.HoldReasonBudget:      "the session has passed its token budget, and going on grants as much again",
	client.HoldReasonRepository:  "a prompt ran, but left its git repository in a state that Errand will not commit or build on",
	client.HoldReasonTaskBusy:    "another session of its task is running, and it goes on when that one ends",
}

// standstill says why the session does not go on by itself, if so, and what makes it.
func (p *printer) standstill(q *queue, hint hinter) {
	s, waiting := q.Session, q.waiting()
	switch {
	case q.running() && s.CurrentExecution.Status == client.TaskStatusPendingAction:
		p.linef("\nIt waits for an answer. To give one: %s", hint("queue follow"))
	case q.running() && s.CurrentExecution.Status == client.TaskStatusPaused:
		p.linef("\nThe agent is paused. To go on: %s", hint("task resume"))
	case q.running():
		// A prompt that has only just started is about to be claimed.
		if e := s.CurrentExecution; isHeldUp(e) || e.WaitingFor != nil && time.Since(e.CreatedAt) >= explainAfter {
			p.linef("\nIt is waiting for %s", waitOf(e, hint))
			if e.RetryOf != nil && e.RetryOf.Error != nil {
				p.linef("  %s %s", p.faint("The attempt before:"), shorten(e.RetryOf.Error.Message, 200))
			}
		}
	case q.Session.IsInTerminal && len(waiting) == 0 && slices.ContainsFunc(q.Prompts, func(pr prompt) bool { return !pr.Status.Finished() }):
		p.linef("\nIt is waiting for a turn to end in its terminal.")
		p.lostTerminal(s, hint)
	case len(waiting) == 0:
	case q.hasNobody():
		if q.heldInTerminal() {
			p.terminalHold(q, hint)
		}
		p.linef("\nIt is waiting for a bot. To give it one: %s", hint("session open", s.Id))
		if q.Session.Source == client.SessionSourceClaudeCode {
			p.linef("Or resume it in a terminal with Errand's hooks: claude --resume %s", quoted(text.Of(s.ExternalId)))
		}
	case q.Session.IsInTerminal && s.HoldReason == nil && s.AutoExecute:
		p.linef("\nIt is waiting for a turn to end in its terminal. If Claude Code is idle there, type any prompt.")
		p.lostTerminal(s, hint)
	case q.heldInTerminal():
		p.terminalHold(q, hint)
	case s.HoldReason != nil:
		p.hold(q, hint)
	case s.CurrentExecution == nil && !q.Session.IsInTerminal:
		p.linef("\nThe session has not started.")
		p.waysOn(waiting, hint)
	default:
		p.linef("\n%s", p.paint("The queue stands still: auto is off.", color.FgYellow, color.Bold))
		p.table([][]string{{"  To run one prompt", hint("queue next")}, {"  To run them all", hint("queue auto", "on")}})
	}
}

// hold explains a queue that is held with prompts waiting.
func (p *printer) hold(q *queue, hint hinter) {
	reason := *q.Session.HoldReason
	p.linef("\n%s %s.", p.paint("The queue is held:", color.FgYellow, color.Bold), holds[reason])
	if e := q.Session.CurrentExecution; reason == client.HoldReasonRepository && e != nil && e.Error != nil {
		p.block("  ", e.Error.Message)
	}
	switch failed := q.failed(); {
	case reason == client.HoldReasonTaskBusy:
	case failed != nil:
		p.retryOrSkip(q.shownAs(failed), hint)
	default:
		p.waysOn(q.waiting(), hint)
	}
}

func (p *printer) waysOn(waiting []*prompt, hint hinter) {
	next := waiting[0]
	p.table([][]string{
		{"  Next is", fmt.Sprintf("prompt %d: %s", next.Number, next.label())},
		{"  To run it", hint("queue next")},
		{"  To skip it", hint("queue skip", strconv.Itoa(next.Number))},
	})
}
