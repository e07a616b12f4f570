package sessions

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// NewSession returns the "errand session" command.
func NewSession() *cobra.Command {
	return cmdutil.Group("session", "List, open and release conversations with agents",
		newSessionList(), newSessionOpen(), newSessionRelease(), newSessionDelete())
}

func newSessionList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List sessions, newest first", Args: cmdutil.ArgCount(0, 0)}
	task := cmd.Flags().String("task", "", "only the sessions of the task with this `id`")
	bot := cmd.Flags().String("bot", "", "only the sessions of the bot with this name or id")
	project := cmd.Flags().String("project", "", "only the sessions in the project with this name")
	search := cmd.Flags().String("search", "", "only sessions with all these `words` in their title")
	source := cmd.Flags().String("source", "", "only the sessions that began in this `agent`: errand, claude-code or cline")
	cmdutil.CompleteEnum(cmd, "source", client.AllSessionSource)
	cmdutil.AddLimitFlag(cmd)
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		ctx := cmd.Context()
		limit, err := cmdutil.Limit(cmd)
		if err != nil {
			return err
		}
		filter := client.SessionFilter{TaskId: text.OrNil(*task), Project: text.OrNil(*project), Search: text.OrNil(strings.TrimSpace(*search))}
		if filter.BotId, err = lookup.FindBotIfNamed(ctx, api, *bot); err != nil {
			return err
		}
		if *source != "" {
			began, err := cmdutil.ParseEnum("source", *source, client.AllSessionSource)
			if err != nil {
				return err
			}
			filter.Source = &began
		}
		total := 0
		sessions, err := client.Gather(limit, func(first int, after *string) ([]client.Session, client.Page, error) {
			reply, err := client.ListSessions(ctx, api, filter, first, after)
			total = reply.Sessions.TotalCount
			return reply.Sessions.Nodes, reply.Sessions.PageInfo, err
		})
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, sessions, func(p *term.Printer) {
			rows, notes := [][]string{{"ID", "STATUS", "SOURCE", "PROJECT", "CREATED", "TITLE"}}, map[int][]string{}
			for _, s := range sessions {
				notes[len(rows)] = []string{view.WaitNote(s.CurrentExecution, cmdutil.HinterFor(s.Id, cmdutil.HintFunc(cmd))), view.LandingNote(&s)}
				rows = append(rows, []string{s.Id, sessionStatus(&s), view.SourceName(s.Source), text.Of(s.Project), term.RelativeTime(&s.CreatedAt, ""), lookup.SessionTitle(&s)})
			}
			p.TableWithNotes(rows, notes)
			cmdutil.NoteIfTruncated(cmd, len(sessions), total)
		})
	})
}

func sessionStatus(s *client.Session) string {
	switch {
	case s.IsInTerminal:
		return "in a terminal"
	case s.Bot == nil:
		return "no bot"
	case s.CurrentExecution == nil:
		return "not started"
	case s.HoldReason != nil && s.CurrentExecution.Status.Finished():
		return view.StatusText(s.CurrentExecution.Status) + ", held"
	case view.IsDelayed(s.CurrentExecution):
		return view.StatusText(lookup.StatusPending)
	}
	return view.StatusText(s.CurrentExecution.Status)
}

func newSessionOpen() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "open [EXTERNAL_ID|SESSION]",
		Short: "Open a session, and print its id",
		Long: `Opens a session with an empty queue, which runs nothing until "errand queue next" or "errand queue send".
EXTERNAL_ID is the agent's own id of a conversation to continue, such as the one that "claude --resume" takes.
If a session has that id already, it prints that session's. One that has no bot, as an imported one, gets the bot,
and can be named by its own id too.`,
		Example: "  session=$(errand session open 0b9f6c1e-5d0a-4c56-9a39-3f1c2b7e8d44 --auto)\n  errand queue add \"$session\" \"Now add tests\"",
		Args:    cmdutil.ArgCount(0, 1),
	}
	bot := cmd.Flags().String("bot", "", "the name or id of the bot that runs it (default: the only bot)")
	project := cmd.Flags().String("project", "", "the name of the project to work in (default: the runner's only one)")
	title := cmd.Flags().String("title", "", "a few words that name it")
	worktree := cmd.Flags().Bool("worktree", false, cmdutil.WorktreeUsage)
	auto := cmd.Flags().Bool("auto", false, "once it has started, let each completed prompt start the next")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) (err error) {
		input := client.OpenSessionInput{Project: text.OrNil(*project), Title: text.OrNil(*title), Worktree: *worktree, AutoExecute: *auto}
		if len(args) == 1 {
			input.ExternalId = &args[0]
		}
		if len(args) == 1 && lookup.IsID(args[0], id.Session) {
			session, err := lookup.FindSession(cmd.Context(), api, args[0])
			if err != nil {
				return err
			}
			if input.ExternalId = session.ExternalId; input.ExternalId == nil {
				return fmt.Errorf("%s is open already, and has its bot", session.Id)
			}
		}
		if input.BotId, err = lookup.FindBot(cmd.Context(), api, *bot); err != nil {
			return err
		}
		reply, err := client.OpenSession(cmd.Context(), api, input)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, &reply.Result.Session, func(p *term.Printer) { p.Linef("%s", reply.Result.Session.Id) })
	})
}

func newSessionDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete SESSION",
		Short: "Delete a session that never ran in Errand",
		Long:  `Deletes a session that never ran in Errand, such as an imported one, with its queue. One that has run goes with its task: see "errand task delete".`,
		Args:  cmdutil.ArgCount(1, 1),
	}
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		session, err := findNamedSession(cmd, api, args[0])
		if err != nil {
			return err
		}
		reply, err := client.DeleteSession(cmd.Context(), api, session.Id)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, reply.DeleteSession, func(p *term.Printer) { p.Linef("Deleted %s.", session.Id) })
	})
}

// findNamedSession returns the named session, for irreversible commands. It never defaults to the latest session.
func findNamedSession(cmd *cobra.Command, api *client.Client, typed string) (*client.Session, error) {
	if typed == "" {
		return nil, lookup.NoSuchSession("")
	}
	return lookup.FindSession(cmd.Context(), api, typed)
}
