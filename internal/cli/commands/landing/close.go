package landing

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// closeFunc takes one session's work out of the inbox.
type closeFunc func(ctx context.Context, api *client.Client, sessionID string) (*client.Session, error)

// NewAccept returns the "errand accept" command.
func NewAccept() *cobra.Command {
	return newClose("accept", "Take finished work out of the inbox as good, without landing it", "Accepted",
		func(ctx context.Context, api *client.Client, sessionID string) (*client.Session, error) {
			reply, err := client.AcceptSession(ctx, api, sessionID)
			return &reply.Result.Session, err
		})
}

// NewDiscard returns the "errand discard" command.
func NewDiscard() *cobra.Command {
	return newClose("discard", "Take finished work out of the inbox as unwanted", "Discarded",
		func(ctx context.Context, api *client.Client, sessionID string) (*client.Session, error) {
			reply, err := client.DiscardSession(ctx, api, sessionID)
			return &reply.Result.Session, err
		})
}

// newClose returns a command that applies act to each session that it names. One that is refused does not stop the others.
func newClose(name, short, done string, act closeFunc) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name + " SESSION...",
		Short: short,
		Long:  short + ". No file or branch changes.\nEach SESSION is the id of a session, or of a task for its latest session.",
		Args:  cmdutil.ArgCount(1, -1),
	}
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) (outcome error) {
		closed := []*client.Session{}
		for _, typed := range args {
			session, err := lookup.FindSession(cmd.Context(), api, typed)
			if err == nil {
				session, err = act(cmd.Context(), api, session.Id)
			}
			switch {
			case err == nil:
				closed = append(closed, session)
			case len(args) == 1:
				return err
			default:
				term.Stderr(cmd).Linef("errand: %s: %s", typed, cmdutil.ErrorMessage(err))
				outcome = cmdutil.ErrReported
			}
		}
		err := cmdutil.Show(cmd, closed, func(p *term.Printer) {
			for _, s := range closed {
				p.Linef("%s %s (%s). %s", done, lookup.SessionTitle(s), s.Id, whatStays(cmd, s))
			}
		})
		if err != nil {
			return err
		}
		return outcome
	})
}

// whatStays says where a session's work still is.
func whatStays(cmd *cobra.Command, s *client.Session) string {
	switch {
	case s.PullRequest.IsOpen():
		return "Its pull request stays open: " + s.PullRequest.Url
	case s.Worktree && s.Branch != nil:
		return "Its changes stay on the branch " + *s.Branch + "."
	case s.Review != nil && *s.Review == client.ReviewStatusDiscarded:
		return "Its changes stay in the project's folder. To take the latest back: " + cmdutil.Hint(cmd, "undo "+s.Id)
	}
	return "Its changes stay in the project's folder."
}
