package tasks

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/commands/reporting"
	"github.com/errand/errand/internal/cli/follow"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// NewRun returns the "errand run" command.
func NewRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run PROMPT [--then PROMPT]...",
		Short: "Create a task, follow it live, and exit with its result",
		Long: `Creates a task and starts it, shows its steps, output and files, and asks its questions here.
Each --then is queued in the same conversation, and runs once the prompt before it has completed.
It follows through retries and waits, and says why it waits and until when.
A failed check goes back to the agent as a fix, and it follows that too.
The exit code is 0 only if they all complete, the work passes its checks or has none, and no landing fails.
Ctrl-C stops following, and the task goes on.
With - as PROMPT, it reads standard input.
Called by an agent whose task has --children, it creates a child task, prints its id and exits.`,
		Example: `  errand run "Fix the flaky login test" --project web
  errand run "Add a rate limiter" --then "Test it" --then "Document it" --worktree --detach
  errand run "Upgrade the linter" --base origin/main --land pr
  errand run "Use the new linter" --after task_01h455vb4pex5vsknk084sn02q --detach`,
		Args: cmdutil.ArgCount(1, 1),
	}
	title := cmd.Flags().String("title", "", "the task's title (default: the prompt's first line)")
	detach := cmd.Flags().Bool("detach", false, "print the task's id and exit, without following it")
	flags := addTaskFlags(cmd)
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		prompts, err := cmdutil.ReadPrompts(cmd, append(args, flags.then...)...)
		if err != nil {
			return err
		}
		named := cmp.Or(*title, term.EscapeLine(term.Shorten(prompts[0], 80)))
		if reporting.IsAgent(cmd) {
			return flags.createChild(cmd, named, prompts)
		}
		start, err := client.GetEventCursor(cmd.Context(), api)
		if err != nil {
			return err
		}
		task, err := flags.create(cmd, api, client.CreateTaskInput{
			Title: named, Instructions: &prompts[0], InitialPretasks: prompts[1:], Start: true,
		})
		if err != nil {
			return err
		}
		if *detach {
			return cmdutil.Show(cmd, task, func(p *term.Printer) { p.Linef("%s", task.Id) })
		}
		if flags.key != "" { // The task may be an earlier one, whose events have passed.
			return follow.ToEnd(cmd, api, task, "")
		}
		return follow.ToEnd(cmd, api, task, start.EventCursor)
	})
}

func newTaskFollow() *cobra.Command {
	cmd := &cobra.Command{Use: "follow TASK", Short: "Follow a task live, and exit with its result", Args: cmdutil.ArgCount(1, 1)}
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		task, err := lookup.GetTask(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return follow.ToEnd(cmd, api, task, "")
	})
}
