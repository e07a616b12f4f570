package lookup

import (
	"fmt"
	"slices"

	"github.com/errand/errand/internal/client"
)

// HeldInTerminal reports whether the queue is held for a pretask that was interrupted in a terminal.
func (q *Queue) HeldInTerminal() bool {
	reason := q.Session.HoldReason
	return reason != nil && *reason == client.HoldReasonInterrupted && len(q.Waiting()) > 0
}

// Interrupted returns the number under which the first waiting prompt ran in a terminal before it was interrupted. It
// returns 0 unless the queue is HeldInTerminal.
func (q *Queue) Interrupted() int {
	if !q.HeldInTerminal() {
		return 0
	}
	return q.lastRunOf(q.Waiting()[0])
}

// lastRunOf returns the number of the latest completed prompt with the same text as again, or 0.
func (q *Queue) lastRunOf(again *Prompt) int {
	for _, p := range slices.Backward(q.Prompts) {
		if p.Status == client.TaskStatusCompleted && p.Text == again.Text {
			return p.Number
		}
	}
	return 0
}

// Failed returns the waiting prompt that "queue retry" and "queue skip" act on, or nil.
func (q *Queue) Failed() *Prompt {
	if q.failedRetry == 0 {
		return nil
	}
	return &q.Prompts[q.failedRetry-1]
}

// ShownAs returns the prompt in whose row a prompt is listed. A failed prompt is in the queue twice: as the run that
// failed, and as its retry, which waits under the next number. People see one row, that of the run, unless they have
// edited or moved the retry.
func (q *Queue) ShownAs(p *Prompt) *Prompt {
	if failed := q.Failed(); failed != nil && failed.Number == p.Number && q.failedRun != 0 && failed == q.Waiting()[0] {
		if run := &q.Prompts[q.failedRun-1]; run.Text == failed.Text {
			return run
		}
	}
	return p
}

// FailedNote returns what a prompt's row says about Retry and Skip, which is nothing unless they act on that prompt.
func (q *Queue) FailedNote(p *Prompt) string {
	switch failed := q.Failed(); {
	case failed == nil || (p.Number != q.failedRun && p.Number != q.failedRetry) || q.ShownAs(failed).Number != p.Number:
		return ""
	case failed.Number != p.Number:
		return fmt.Sprintf("waits for Retry (as %d) or Skip", failed.Number)
	case q.failedRun != 0:
		return fmt.Sprintf("the retry of %d", q.failedRun)
	}
	return "did not complete: Retry or Skip"
}

// RefersToFailed reports whether the arguments of "queue skip" mean the failed prompt: there are none, or one of its two numbers.
func (q *Queue) RefersToFailed(args []string) bool {
	failed := q.Failed()
	if failed == nil || len(args) != 1 {
		return failed != nil && len(args) == 0
	}
	named, err := q.Find(args[0])
	return err == nil && (named == failed || named.Number == q.failedRun)
}
