package cli

import (
	"slices"
	"strconv"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
)

// heldInTerminal reports whether the queue is held for a pretask that was interrupted in a terminal.
func (q *queue) heldInTerminal() bool {
	reason := q.Session.HoldReason
	return reason != nil && *reason == client.HoldReasonInterrupted && len(q.waiting()) > 0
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

// terminalHold explains a queue that is heldInTerminal.
func (p *printer) terminalHold(q *queue, hint hinter) {
	next := q.shownAs(q.waiting()[0])
	p.linef("\n%s %s.", p.paint("The queue is held:", color.FgYellow, color.Bold), holds[client.HoldReasonInterrupted])
	p.table([][]string{
		{"  Next is", "prompt " + strconv.Itoa(next.Number) + ": " + next.label()},
		{"  If it is done", hint("queue skip", strconv.Itoa(next.Number))},
		{"  To retry it", hint("queue retry")},
	})
}

// lostTerminal puts resuming first, since a release queues again a pretask whose end the hook has yet to report.
func (p *printer) lostTerminal(s *client.Session, hint hinter) {
	p.linef("If the terminal is gone, resume it, so that its hook reports what was finished: claude --resume %s", quoted(text.Of(s.ExternalId)))
	p.linef("If you cannot: %s", hint("session release", s.Id))
}
