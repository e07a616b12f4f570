package sessions

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

func newQueueEdit() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit [SESSION] NUMBER PROMPT",
		Short:   "Rewrite a prompt that waits",
		Example: "  errand queue edit 4 \"Update the changelog, briefly\"\n  errand queue show 4 | sed s/v1/v2/ | errand queue edit 4 -",
	}
	return lookup.WithSession(cmd, 2, 2, func(ctx context.Context, s *lookup.Selection, args []string) error {
		found, err := s.FindWaiting(args[0])
		if err != nil {
			return err
		}
		prompts, err := cmdutil.ReadPrompts(s.Cmd, args[1])
		if err != nil {
			return err
		}
		if _, err := client.UpdatePretask(ctx, s.API, *found[0].PretaskID, prompts[0]); err != nil {
			return err
		}
		return showChanged(ctx, s, fmt.Sprintf("Changed prompt %d.", found[0].Number))
	})
}

func newQueueRemove() *cobra.Command {
	cmd := &cobra.Command{Use: "remove [SESSION] NUMBER...", Short: "Delete prompts that wait"}
	return lookup.WithSession(cmd, 1, -1, func(ctx context.Context, s *lookup.Selection, args []string) error {
		return removePrompts(ctx, s, args, "Removed", func(id string) error {
			_, err := client.DeletePretask(ctx, s.API, id)
			return err
		})
	})
}

func newQueueSkip() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "skip [SESSION] [NUMBER]...",
		Aliases: []string{"complete"},
		Short:   "Skip the prompt that did not complete and go on, or skip other prompts that wait",
		Long: `Marks prompts that wait as completed, without running them. Without NUMBER it takes the one that failed, timed out
or was stopped, or else the first. Skipping that one alone also lets the queue go on.`,
	}
	return lookup.WithSession(cmd, 0, -1, func(ctx context.Context, s *lookup.Selection, args []string) error {
		if s.RefersToFailed(args) {
			return skipFailed(ctx, s, s.Failed())
		}
		if waiting := s.Waiting(); len(args) == 0 && len(waiting) == 0 {
			return fmt.Errorf("no prompt waits; queue one with: %s", s.Hint("queue add", "PROMPT"))
		} else if len(args) == 0 {
			args = []string{strconv.Itoa(waiting[0].Number)}
		}
		return removePrompts(ctx, s, args, "Skipped", func(id string) error {
			_, err := client.CompletePretask(ctx, s.API, id)
			return err
		})
	})
}

// removePrompts calls take for each numbered prompt. It resolves all numbers first, since removing a prompt renumbers
// the later ones.
func removePrompts(ctx context.Context, s *lookup.Selection, numbers []string, verb string, take func(pretaskID string) error) error {
	found, err := s.FindWaiting(numbers...)
	if err != nil {
		return err
	}
	var done []string
	for _, p := range found {
		if err := take(*p.PretaskID); err != nil {
			for _, line := range done {
				term.Stderr(s.Cmd).Linef("%s", line)
			}
			return err
		}
		done = append(done, view.DescribeAction(verb, p))
	}
	return showChanged(ctx, s, done...)
}

func newQueueMove() *cobra.Command {
	cmd := &cobra.Command{Use: "move [SESSION] NUMBER NEW_NUMBER", Short: "Move a prompt that waits to the place of another"}
	return lookup.WithSession(cmd, 2, 2, func(ctx context.Context, s *lookup.Selection, args []string) error {
		from, err := s.FindWaiting(args[0])
		if err != nil {
			return err
		}
		to, err := s.FindWaiting(args[1])
		if err != nil {
			return err
		}
		order := s.Waiting()
		place := slices.Index(order, to[0])
		order = slices.DeleteFunc(order, func(p *lookup.Prompt) bool { return p == from[0] })
		return reorder(ctx, s, slices.Insert(order, place, from[0]))
	})
}

func newQueueReorder() *cobra.Command {
	cmd := &cobra.Command{Use: "reorder [SESSION] NUMBER...", Short: "Put prompts that wait first, in this order"}
	return lookup.WithSession(cmd, 1, -1, func(ctx context.Context, s *lookup.Selection, args []string) error {
		first, err := s.FindWaiting(args...)
		if err != nil {
			return err
		}
		return reorder(ctx, s, first)
	})
}

func reorder(ctx context.Context, s *lookup.Selection, first []*lookup.Prompt) error {
	var ids []string
	for _, p := range first {
		ids = append(ids, *p.PretaskID)
	}
	if _, err := client.ReorderPretasks(ctx, s.API, s.Session.Id, ids); err != nil {
		return err
	}
	return showChanged(ctx, s, "Reordered.")
}
