// Package landing has the commands that decide what becomes of finished work: land, accept and discard.
package landing

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/follow"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// NewLand returns the "errand land" command.
func NewLand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "land [SESSION]",
		Short: "Merge a session's work, push it, or open a pull request",
		Long: `Merges the work into its base, which moves only if the two pass the checks together.
A conflict or a failed check goes to the agent as a fix, and the landing is tried again.
It follows all that, and exits with 0 only if the work has landed. Ctrl-C stops following, and the landing goes on.
SESSION is the id of a session or of its task (default: your latest session in this folder's project).`,
		Example: "  errand land\n  errand land --squash --base release\n  errand land --pr",
	}
	flags := cmd.Flags()
	squash := flags.Bool("squash", false, "merge the work as one commit")
	push := flags.Bool("push", false, "push its branch, and merge nothing")
	pr := flags.Bool("pr", false, "push its branch, open a pull request, and let the agent work on its feedback")
	base := flags.String("base", "", "the `branch` or remote's branch that becomes its base (default: the base that it has)")
	cmdutil.ScopeVariables(flags, "land", "squash", "push", "pr", "base")
	detach := flags.Bool("detach", false, "print the task's id and exit, without following it")
	return lookup.WithSession(cmd, 0, 0, func(ctx context.Context, s *lookup.Selection, _ []string) error {
		input := client.LandSessionInput{
			SessionId: s.Session.Id, Mode: client.LandModeMerge, Squash: *squash, Base: text.OrNil(*base), IdempotencyKey: client.NewKey(),
		}
		if *pr {
			input.Mode = client.LandModePr
		} else if *push {
			input.Mode = client.LandModePush
		}
		start, err := client.GetEventCursor(ctx, s.API)
		if err != nil {
			return err
		}
		reply, err := client.LandSession(ctx, s.API, input)
		if err != nil {
			return cmdutil.AsFlagError(err, "")
		}
		taskID := reply.LandSession.Execution.Task.Id
		if !*detach {
			return follow.Landing(s, taskID, start.EventCursor)
		}
		if err := s.Refresh(ctx); err != nil {
			return err
		}
		return cmdutil.Show(cmd, s.Session, func(p *term.Printer) { p.Linef("%s", taskID) })
	})
}
