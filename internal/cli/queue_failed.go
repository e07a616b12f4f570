package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

// failed returns the waiting prompt that "queue retry" and "queue skip" act on, or nil.
func (q *queue) failed() *prompt {
	if q.failedRetry == 0 {
		return nil
	}
	return &q.Prompts[q.failedRetry-1]
}

// shownAs returns the prompt in whose row a prompt is listed. A failed prompt is in the queue twice: as the run that
// failed, and as its retry, which waits under the next number. People see one row, that of the run, unless they have
// edited or moved the retry.
func (q *queue) shownAs(p *prompt) *prompt {
	if failed := q.failed(); failed != nil && failed.Number == p.Number && q.failedRun != 0 && failed == q.waiting()[0] {
		if run := &q.Prompts[q.failedRun-1]; run.Text == failed.Text {
			return run
		}
	}
	return p
}

// failedNote returns what a prompt's row says about Retry and Skip, which is nothing unless they act on that prompt.
func (q *queue) failedNote(p *prompt) string {
	switch failed := q.failed(); {
	case failed == nil || (p.Number != q.failedRun && p.Number != q.failedRetry) || q.shownAs(failed).Number != p.Number:
		return ""
	case failed.Number != p.Number:
		return fmt.Sprintf("waits for Retry (as %d) or Skip", failed.Number)
	case q.failedRun != 0:
		return fmt.Sprintf("the retry of %d", q.failedRun)
	}
	return "did not complete: Retry or Skip"
}

// namesFailed reports whether the arguments of "queue skip" mean the failed prompt: there are none, or one of its two numbers.
func (q *queue) namesFailed(args []string) bool {
	failed := q.failed()
	if failed == nil || len(args) != 1 {
		return failed != nil && len(args) == 0
	}
	named, err := q.find(args[0])
	return err == nil && (named == failed || named.Number == q.failedRun)
}

func newQueueRetry() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry [SESSION]",
		Short: "Run the prompt that failed, timed out or was stopped again, and go on with the queue",
	}
	return inSession(cmd, 0, 0, func(ctx context.Context, s *chosen, _ []string) error {
		failed := s.failed()
		if failed == nil {
			return errors.New(`there is nothing to retry: no prompt waits after a failure, a timeout or a stop; "errand queue" shows them`)
		}
		if err := s.needsSomebody(); err != nil {
			return err
		}
		if _, err := client.RetryPrompt(ctx, s.api, s.Session.Id, client.NewKey()); err != nil {
			return err
		}
		if s.Session.IsInTerminal {
			return s.changed(ctx, fmt.Sprintf("Prompt %d starts when a turn next ends in the terminal.", failed.Number))
		}
		return s.changed(ctx, "Retrying: "+failed.label())
	})
}

// skipFailed skips the prompt that did not complete, which lets the queue go on.
func (s *chosen) skipFailed(ctx context.Context, failed *prompt) error {
	if _, err := client.SkipPrompt(ctx, s.api, s.Session.Id, client.NewKey()); err != nil {
		return err
	}
	lines := []string{did("Skipped", s.shownAs(failed))}
	if failed.Number < len(s.Prompts) {
		lines = append(lines, fmt.Sprintf("Prompt %d is now prompt %d, and any later ones move up too.", failed.Number+1, failed.Number))
	}
	return s.changed(ctx, lines...)
}

// retryOrSkip offers the two ways past a prompt that did not complete.
func (p *printer) retryOrSkip(failed *prompt, hint hinter) {
	p.table([][]string{
		{"  Not completed", fmt.Sprintf("prompt %d: %s", failed.Number, failed.label())},
		{"  To retry it", hint("queue retry")},
		{"  To skip it", hint("queue skip")},
	})
}
