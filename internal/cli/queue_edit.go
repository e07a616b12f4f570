package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

// did says what happened to a prompt. It quotes the prompt, as the numbers after it may now have moved.
func did(verb string, p *prompt) string {
	return fmt.Sprintf("%s prompt %d: %s", verb, p.Number, p.label())
}

func newQueueEdit() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit [SESSION] NUMBER PROMPT",
		Short:   "Rewrite a prompt that waits",
		Example: "  errand queue edit 4 \"Update the changelog, briefly\"\n  errand queue show 4 | sed s/v1/v2/ | errand queue edit 4 -",
	}
	return inSession(cmd, 2, 2, func(ctx context.Context, s *chosen, args []string) error {
		found, err := s.findWaiting(args[0])
		if err != nil {
			return err
		}
		prompts, err := readPrompts(s.cmd, args[1])
		if err != nil {
			return err
		}
		if _, err := client.UpdatePretask(ctx, s.api, *found[0].PretaskID, prompts[0]); err != nil {
			return err
		}
		return s.changed(ctx, fmt.Sprintf("Changed prompt %d.", found[0].Number))
	})
}

func newQueueRemove() *cobra.Command {
	cmd := &cobra.Command{Use: "remove [SESSION] NUMBER...", Short: "Delete prompts that wait"}
	return inSession(cmd, 1, -1, func(ctx context.Context, s *chosen, args []string) error {
		return s.takeOut(ctx, args, "Removed", func(id string) error {
			_, err := client.DeletePretask(ctx, s.api, id)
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
	return inSession(cmd, 0, -1, func(ctx context.Context, s *chosen, args []string) error {
		if s.namesFailed(args) {
			return s.skipFailed(ctx, s.failed())
		}
		if waiting := s.waiting(); len(args) == 0 && len(waiting) == 0 {
			return fmt.Errorf("no prompt waits; queue one with: %s", s.hint("queue add", "PROMPT"))
		} else if len(args) == 0 {
			args = []string{strconv.Itoa(waiting[0].Number)}
		}
		return s.takeOut(ctx, args, "Skipped", func(id string) error {
			_, err := client.CompletePretask(ctx, s.api, id)
			return err
		})
	})
}

// takeOut takes prompts out of the queue, by the numbers that they had before the first of them went.
func (s *chosen) takeOut(ctx context.Context, numbers []string, verb string, take func(pretaskID string) error) error {
	found, err := s.findWaiting(numbers...)
	if err != nil {
		return err
	}
	var done []string
	for _, p := range found {
		if err := take(*p.PretaskID); err != nil {
			for _, line := range done {
				stderr(s.cmd).linef("%s", line)
			}
			return err
		}
		done = append(done, did(verb, p))
	}
	return s.changed(ctx, done...)
}

func newQueueMove() *cobra.Command {
	cmd := &cobra.Command{Use: "move [SESSION] NUMBER NEW_NUMBER", Short: "Move a prompt that waits to the place of another"}
	return inSession(cmd, 2, 2, func(ctx context.Context, s *chosen, args []string) error {
		from, err := s.findWaiting(args[0])
		if err != nil {
			return err
		}
		to, err := s.findWaiting(args[1])
		if err != nil {
			return err
		}
		order := s.waiting()
		place := slices.Index(order, to[0])
		order = slices.DeleteFunc(order, func(p *prompt) bool { return p == from[0] })
		return s.reorder(ctx, slices.Insert(order, place, from[0]))
	})
}

func newQueueReorder() *cobra.Command {
	cmd := &cobra.Command{Use: "reorder [SESSION] NUMBER...", Short: "Put prompts that wait first, in this order"}
	return inSession(cmd, 1, -1, func(ctx context.Context, s *chosen, args []string) error {
		first, err := s.findWaiting(args...)
		if err != nil {
			return err
		}
		return s.reorder(ctx, first)
	})
}

func (s *chosen) reorder(ctx context.Context, first []*prompt) error {
	var ids []string
	for _, p := range first {
		ids = append(ids, *p.PretaskID)
	}
	if _, err := client.ReorderPretasks(ctx, s.api, s.Session.Id, ids); err != nil {
		return err
	}
	return s.changed(ctx, "Reordered.")
}
