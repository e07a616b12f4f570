package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

func newQueueCommand() *cobra.Command {
	cmd := newQueueShow("queue", "Show and change a session's prompts")
	cmd.Long = `Shows a session's prompts: the past ones with what they changed, the one that runs, and those that wait.
SESSION is the id of a session or of its task. Without it, a command uses your latest session in this folder's project.
Prompts are numbered from 1, the same in "queue", "diff" and "undo".`
	cmd.Example = "  errand queue add \"Add tests for the parser\" \"Update the changelog\"\n  errand queue move 5 3\n  errand queue"
	cmd.AddCommand(
		newQueueShow("show", "Show the prompts, or the whole text of one"), newQueueAdd(), newQueueSend(),
		newQueueEdit(), newQueueRemove(), newQueueMove(), newQueueReorder(), newQueueRetry(), newQueueSkip(),
		newQueueNext(), newQueueAuto(), newQueueFollow(),
	)
	return cmd
}

func newQueueShow(name, short string) *cobra.Command {
	cmd := inSession(&cobra.Command{Use: name + " [SESSION] [NUMBER]", Short: short}, 0, 1, func(_ context.Context, s *chosen, args []string) error {
		if len(args) == 0 {
			return show(s.cmd, s.queue, func(p *printer) { p.session(s.queue, s.hint) })
		}
		found, err := s.find(args[0])
		if err != nil {
			return err
		}
		return show(s.cmd, found, func(p *printer) { p.block("", found.Text) })
	})
	// A word here is a mistyped subcommand, and needs no server to be refused.
	counted := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if cmd.HasSubCommands() && len(args) > 0 && !sessionName.MatchString(args[0]) && !isNumber(args[0]) {
			return cobra.NoArgs(cmd, args)
		}
		return counted(cmd, args)
	}
	return cmd
}

// changed ends a command that changed the queue: it says what it did, and shows what is now to come.
func (s *chosen) changed(ctx context.Context, did ...string) error {
	if err := s.refresh(ctx); err != nil {
		return err
	}
	return show(s.cmd, s.queue, func(p *printer) {
		for _, line := range did {
			p.linef("%s", line)
		}
		p.outlook(s.queue, s.hint)
	})
}

// needsSomebody puts the server's refusal to run a session with no bot into the command line's words.
func (s *chosen) needsSomebody() error {
	if s.hasNobody() {
		return fmt.Errorf("this session has no bot; give it one with: %s", s.hint("session open", s.Session.Id))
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
	return inSession(cmd, 1, -1, func(ctx context.Context, s *chosen, args []string) error {
		if len(args) > 1 && !*lines && !strings.ContainsAny(strings.Join(args, ""), " \n") {
			return usagef("these %d words would be %[1]d prompts; quote each prompt, or if you mean that pass --lines", len(args))
		}
		prompts, err := readPrompts(s.cmd, args...)
		if err != nil {
			return err
		}
		for i, content := range prompts {
			if _, err := client.AddPretask(ctx, s.api, s.Session.Id, content, client.NewKey()); err != nil && i > 0 {
				return fmt.Errorf("%w; of the %d prompts, the first %d went into the queue", err, len(prompts), i)
			} else if err != nil {
				return err
			}
		}
		return s.changed(ctx, "Queued "+count(len(prompts), "prompt")+".")
	})
}

func newQueueSend() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send [SESSION] PROMPT",
		Short: "Send a prompt now, ahead of the queue",
		Long:  "Starts PROMPT at once if the session is idle, and else hands it to the agent while it works. With - it reads standard input.",
	}
	return inSession(cmd, 1, 1, func(ctx context.Context, s *chosen, args []string) error {
		prompts, err := readPrompts(s.cmd, args[0])
		if err != nil {
			return err
		}
		if err := s.needsSomebody(); err != nil {
			return err
		}
		reply, err := client.SendPrompt(ctx, s.api, s.Session.Id, prompts[0], client.NewKey())
		if err != nil {
			return err
		}
		if reply.SendPrompt.Message != nil {
			return s.changed(ctx, "Sent to the working agent. If it cannot take a prompt now, this one runs next.")
		}
		return s.changed(ctx, "Started, ahead of the queue.")
	})
}

func newQueueNext() *cobra.Command {
	cmd := &cobra.Command{Use: "next [SESSION]", Short: "Lift a hold, and start the first prompt that waits"}
	return inSession(cmd, 0, 0, func(ctx context.Context, s *chosen, _ []string) error {
		waiting := s.waiting()
		if len(waiting) == 0 {
			return fmt.Errorf("no prompt waits; queue one with: %s", s.hint("queue add", "PROMPT"))
		}
		if err := s.needsSomebody(); err != nil {
			return err
		}
		if _, err := client.RunNextPretask(ctx, s.api, s.Session.Id, client.NewKey()); err != nil {
			return err
		}
		if s.Session.IsInTerminal {
			return s.changed(ctx, fmt.Sprintf("Prompt %d starts when a turn next ends in the terminal.", waiting[0].Number))
		}
		return s.changed(ctx, did("Started", waiting[0]))
	})
}

func newQueueAuto() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "auto [SESSION] on|off",
		Short: "Set whether each completed prompt starts the next",
		Long:  "Turning it on also lifts a hold. Turning it off lets the running prompt finish, and starts no other.",
	}
	return inSession(cmd, 1, 1, func(ctx context.Context, s *chosen, args []string) error {
		if args[0] != "on" && args[0] != "off" {
			return usagef("%q is neither on nor off", args[0])
		}
		if _, err := client.SetAutoExecute(ctx, s.api, s.Session.Id, args[0] == "on"); err != nil {
			return err
		}
		return s.changed(ctx, "Auto is "+args[0]+".")
	})
}

func newQueueFollow() *cobra.Command {
	cmd := &cobra.Command{Use: "follow [SESSION]", Short: "Follow the session's task live, and exit with its result"}
	return inSession(cmd, 0, 0, func(ctx context.Context, s *chosen, _ []string) error {
		taskID, err := taskOf(s.Session)
		if err != nil {
			return err
		}
		task, err := getTask(ctx, s.api, taskID)
		if err != nil {
			return err
		}
		return followToEnd(s.cmd, s.api, task, "")
	})
}
