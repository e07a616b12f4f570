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
	for _, p := range q.waiting() {
		if *p.PretaskID == q.failedID {
			return p
		}
	}
	return nil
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
	return s.changed(ctx, did("Skipped", failed))
}

// retryOrSkip offers the two ways past a prompt that did not complete.
func (p *printer) retryOrSkip(failed *prompt, hint hinter) {
	p.table([][]string{
		{"  Not completed", fmt.Sprintf("prompt %d: %s", failed.Number, failed.label())},
		{"  To retry it", hint("queue retry")},
		{"  To skip it", hint("queue skip")},
	})
}
