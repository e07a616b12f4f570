// Package sessions has the queue and session commands.
package sessions

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/follow"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// NewQueue returns the "errand queue" command.
func NewQueue() *cobra.Command {
	cmd := newQueueShow("queue", "Show and change a session's prompts")
	cmd.Long = `Shows a session's prompts: the past ones with what they changed, the one that runs, and those that wait.
SESSION is the id of a session or of its task. Without it, a command uses your latest session in this folder's project.
Prompts are numbered from 1, the same in "queue", "diff" and "undo". A fix has a number too, and is listed under its prompt.`
	cmd.Example = "  errand queue add \"Add tests for the parser\" \"Update the changelog\"\n  errand queue move 5 3\n  errand queue"
	cmd.AddCommand(
		newQueueShow("show", "Show the prompts, or one with its reply and checks"), newQueueAdd(), newQueueSend(),
		newQueueEdit(), newQueueRemove(), newQueueMove(), newQueueReorder(), newQueueRetry(), newQueueSkip(),
		newQueueNext(), newQueueAuto(), newQueueFollow(),
	)
	return cmd
}

func newQueueShow(name, short string) *cobra.Command {
	cmd := lookup.WithSession(&cobra.Command{Use: name + " [SESSION] [NUMBER]", Short: short}, 0, 1, func(ctx context.Context, s *lookup.Selection, args []string) error {
		if len(args) == 0 {
			return cmdutil.Show(s.Cmd, s.Queue, func(p *term.Printer) { view.Session(p, s.Queue, s.Hint) })
		}
		found, err := s.Find(args[0])
		if err != nil {
			return err
		}
		details := &lookup.PromptDetails{Prompt: *found}
		if details.Outcome, err = lookup.ReadOutcome(ctx, s.API, found); err != nil {
			return err
		}
		return cmdutil.Show(s.Cmd, details, func(p *term.Printer) { view.PromptInFull(p, s.Queue, details, s.Hint) })
	})
	// An argument that is neither an id nor a number is a mistyped subcommand. Reject it without contacting the server.
	counted := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if cmd.HasSubCommands() && len(args) > 0 && !lookup.SessionArgument.MatchString(args[0]) && !cmdutil.IsNumber(args[0]) {
			return cobra.NoArgs(cmd, args)
		}
		return counted(cmd, args)
	}
	return cmd
}

// showChanged prints the result of a command that changed the queue: the given lines, and then the upcoming prompts.
func showChanged(ctx context.Context, s *lookup.Selection, did ...string) error {
	if err := s.Refresh(ctx); err != nil {
		return err
	}
	return cmdutil.Show(s.Cmd, s.Queue, func(p *term.Printer) {
		for _, line := range did {
			p.Linef("%s", line)
		}
		view.UpcomingPrompts(p, s.Queue, s.Hint)
	})
}

// requireAgent fails if the session has no bot or terminal. The server would refuse too, but this error names the
// command that fixes it.
func requireAgent(s *lookup.Selection) error {
	if s.HasNoAgent() {
		return fmt.Errorf("this session has no bot; give it one with: %s", s.Hint("session open", s.Session.Id))
	}
	return nil
}

func newQueueAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add [SESSION] PROMPT...",
		Short:   "Queue prompts, after those that wait",
		Long:    "Queues each PROMPT. If the queue has run empty, it starts again. With - as PROMPT, it reads standard input.",
		Example: "  errand queue add \"Add tests for the parser\" \"Update the changelog\"\n  errand queue add --lines tonight.txt",
	}
	lines := cmd.Flags().Bool("lines", false, "take each PROMPT as a file, or as text, and queue its lines or the open items of its Markdown list")
	return lookup.WithSession(cmd, 1, -1, func(ctx context.Context, s *lookup.Selection, args []string) error {
		if len(args) > 1 && !*lines && !strings.ContainsAny(strings.Join(args, ""), " \n") {
			return cmdutil.UsageErrorf("these %d words would be %[1]d prompts; quote each prompt, or if you mean that pass --lines", len(args))
		}
		prompts, err := cmdutil.ReadPrompts(s.Cmd, args...)
		if err != nil {
			return err
		}
		for i, content := range prompts {
			if _, err := client.AddPretask(ctx, s.API, s.Session.Id, content, client.NewKey()); err != nil && i > 0 {
				return fmt.Errorf("%w; of the %d prompts, the first %d went into the queue", err, len(prompts), i)
			} else if err != nil {
				return err
			}
		}
		return showChanged(ctx, s, "Queued "+term.Plural(len(prompts), "prompt")+".")
	})
}

func newQueueSend() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send [SESSION] PROMPT",
		Short: "Send a prompt now, ahead of the queue",
		Long:  "Starts PROMPT at once if the session is idle, and else hands it to the agent while it works. With - it reads standard input.",
	}
	return lookup.WithSession(cmd, 1, 1, func(ctx context.Context, s *lookup.Selection, args []string) error {
		prompts, err := cmdutil.ReadPrompts(s.Cmd, args[0])
		if err != nil {
			return err
		}
		if err := requireAgent(s); err != nil {
			return err
		}
		reply, err := client.SendPrompt(ctx, s.API, s.Session.Id, prompts[0], client.NewKey())
		if err != nil {
			return err
		}
		if reply.SendPrompt.Message != nil {
			return showChanged(ctx, s, "Sent to the working agent. If it cannot take a prompt now, this one runs next.")
		}
		return showChanged(ctx, s, "Started, ahead of the queue.")
	})
}

func newQueueNext() *cobra.Command {
	cmd := &cobra.Command{Use: "next [SESSION]", Short: "Lift a hold, and start the first prompt that waits"}
	return lookup.WithSession(cmd, 0, 0, func(ctx context.Context, s *lookup.Selection, _ []string) error {
		waiting := s.Waiting()
		if len(waiting) == 0 {
			return fmt.Errorf("no prompt waits; queue one with: %s", s.Hint("queue add", "PROMPT"))
		}
		if err := requireAgent(s); err != nil {
			return err
		}
		if _, err := client.RunNextPretask(ctx, s.API, s.Session.Id, client.NewKey()); err != nil {
			return err
		}
		if s.Session.IsInTerminal {
			return showChanged(ctx, s, fmt.Sprintf("Prompt %d starts when a turn next ends in the terminal.", waiting[0].Number))
		}
		return showChanged(ctx, s, view.DescribeAction("Started", waiting[0]))
	})
}

func newQueueAuto() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "auto [SESSION] on|off",
		Short: "Set whether each completed prompt starts the next",
		Long:  "Turning it on also lifts a hold. Turning it off lets the running prompt finish, and starts no other.",
	}
	return lookup.WithSession(cmd, 1, 1, func(ctx context.Context, s *lookup.Selection, args []string) error {
		if args[0] != "on" && args[0] != "off" {
			return cmdutil.UsageErrorf("%q is neither on nor off", args[0])
		}
		if _, err := client.SetAutoExecute(ctx, s.API, s.Session.Id, args[0] == "on"); err != nil {
			return err
		}
		return showChanged(ctx, s, "Auto is "+args[0]+".")
	})
}

func newQueueFollow() *cobra.Command {
	cmd := &cobra.Command{Use: "follow [SESSION]", Short: "Follow the session's task live, and exit with its result"}
	return lookup.WithSession(cmd, 0, 0, func(ctx context.Context, s *lookup.Selection, _ []string) error {
		taskID, err := lookup.TaskIDOf(s.Session)
		if err != nil {
			return err
		}
		task, err := lookup.GetTask(ctx, s.API, taskID)
		if err != nil {
			return err
		}
		return follow.ToEnd(s.Cmd, s.API, task, "")
	})
}
