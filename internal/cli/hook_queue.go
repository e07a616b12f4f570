package cli

import (
	"slices"
	"strconv"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/text"
)

// The server holds a queue as STOPPED when a person stops an execution, when its bot is not active, and when a pretask's
// turn in a terminal is not seen to end. The first leaves a stopped execution behind, and the last a copy of the prompt.

// heldInTerminal reports whether the queue is held for a pretask that was interrupted in a terminal.
func (q *queue) heldInTerminal() bool {
	s := q.Session
	if s.HoldReason == nil || *s.HoldReason != client.HoldReasonStopped || len(q.waiting()) == 0 {
		return false
	}
	if s.CurrentExecution != nil && s.CurrentExecution.Status == client.TaskStatusStopped {
		return false
	}
	stopped := slices.ContainsFunc(q.Prompts, func(p prompt) bool { return p.Status == client.TaskStatusStopped })
	return !stopped && (s.Bot == nil || q.lastGiven(q.waiting()[0]) != 0)
}

// interrupted returns the number under which a terminal was given the prompt that waits again, or else 0.
func (q *queue) interrupted() int {
	if !q.heldInTerminal() {
		return 0
	}
	return q.lastGiven(q.waiting()[0])
}

// lastGiven returns the number of the latest past prompt with the text of one that waits, or else 0.
func (q *queue) lastGiven(again *prompt) int {
	for _, p := range slices.Backward(q.Prompts) {
		if p.Status == client.TaskStatusCompleted && p.Text == again.Text {
			return p.Number
		}
	}
	return 0
}

// holdWords says why the queue is held.
func (q *queue) holdWords() string {
	const unended = "a queued prompt was not seen to end in its terminal, and may be partly or wholly done"
	reason := *q.Session.HoldReason
	switch {
	case q.heldInTerminal():
		return unended
	case reason == client.HoldReasonStopped && (q.IsInTerminal || q.Source == client.SessionSourceClaudeCode):
		return holds[reason] + ", or " + unended
	}
	return holds[reason]
}

// terminalHold explains a queue that is heldInTerminal.
func (p *printer) terminalHold(q *queue, hint hinter) {
	next := q.waiting()[0]
	p.linef("\n%s %s.", p.paint("The queue is held:", color.FgYellow, color.Bold), q.holdWords())
	p.table([][]string{
		{"  Next is", "prompt " + strconv.Itoa(next.Number) + ": " + next.label()},
		{"  If it is done", hint("queue skip", strconv.Itoa(next.Number))},
		{"  To run it", hint("queue next")},
	})
}

// lostTerminal puts resuming first, since a release queues again a pretask whose end the hook has yet to report.
func (p *printer) lostTerminal(s *client.Session, hint hinter) {
	p.linef("If the terminal is gone, resume it, so that its hook reports what was finished: claude --resume %s", quoted(text.Of(s.ExternalId)))
	p.linef("If you cannot: %s", hint("session release", s.Id))
}
