package sessions

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

func newSessionRelease() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release SESSION",
		Short: "Free a session from a terminal or a runner that is gone",
		Long: `Lets any runner take the session's next prompt. After a runner, that prompt starts a fresh conversation, and another
runner has neither the earlier prompts' files nor their undo. The command says so first, and on a terminal it asks.`,
		Args: cmdutil.ArgCount(1, 1),
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		session, err := findNamedSession(cmd, api, args[0])
		if err != nil {
			return err
		}
		if session.Runner != nil && !session.IsInTerminal {
			term.Stderr(cmd).Block("", releaseWarning(cmd, session))
			if !*yes && term.IsTerminal(cmd.InOrStdin()) && !term.Stderr(cmd).Confirm(cmd.Context(), cmd.InOrStdin(), "Release it?") {
				return errors.New("nothing was released")
			}
		}
		reply, err := client.ReleaseSession(cmd.Context(), api, session.Id)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, &reply.Result.Session, func(p *term.Printer) { p.Linef("Released %s.", session.Id) })
	})
}

// releaseWarning describes what a session loses when it is released from its runner.
func releaseWarning(cmd *cobra.Command, s *client.Session) string {
	files := "They stay in the project's folder there."
	if s.Branch != nil {
		files = "They stay on the branch " + *s.Branch + ", and the next prompt may start a new one."
	}
	return fmt.Sprintf(`Once it has left the runner %q, this session loses:
  - its conversation with the agent
  - undo of its earlier prompts, and their part of its diff
  - their files, though the queue still shows them as done. %s
To take the files along, first save the session's patch: %s > session.patch`, s.Runner.Name, files, cmdutil.Hint(cmd, "diff "+s.Id))
}
