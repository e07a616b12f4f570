package sessions

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

func newQueueRetry() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry [SESSION]",
		Short: "Run the prompt that failed, timed out or was stopped again, and go on with the queue",
		Long:  "Runs the prompt that did not complete again. If only its checks failed, its runner runs just those, with new fixes if they fail.",
	}
	return lookup.WithSession(cmd, 0, 0, func(ctx context.Context, s *lookup.Selection, _ []string) error {
		failed := s.Failed()
		if failed == nil {
			return errors.New(`there is nothing to retry: no prompt waits after a failure, a timeout or a stop; "errand queue" shows them`)
		}
		if err := requireAgent(s); err != nil {
			return err
		}
		if _, err := client.RetryPrompt(ctx, s.API, s.Session.Id, client.NewKey()); err != nil {
			return err
		}
		if s.Session.IsInTerminal {
			return showChanged(ctx, s, fmt.Sprintf("Prompt %d starts when a turn next ends in the terminal.", failed.Number))
		}
		if reason := s.Session.HoldReason; reason != nil && *reason == client.HoldReasonChecks && s.Session.Runner != nil &&
			s.ShownAs(failed) != failed && !s.ShownAs(failed).HasResult(client.PromptResultUndone) {
			return showChanged(ctx, s, "Checking again: "+failed.Label())
		}
		return showChanged(ctx, s, "Retrying: "+failed.Label())
	})
}

// skipFailed skips the prompt that did not complete, so that the queue continues.
func skipFailed(ctx context.Context, s *lookup.Selection, failed *lookup.Prompt) error {
	if _, err := client.SkipPrompt(ctx, s.API, s.Session.Id, client.NewKey()); err != nil {
		return err
	}
	lines := []string{view.DescribeAction("Skipped", s.ShownAs(failed))}
	if failed.Number < len(s.Prompts) {
		lines = append(lines, fmt.Sprintf("Prompt %d is now prompt %d, and any later ones move up too.", failed.Number+1, failed.Number))
	}
	return showChanged(ctx, s, lines...)
}
