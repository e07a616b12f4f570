package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

func newRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run PROMPT [--then PROMPT]...",
		Short: "Create a task, follow it live, and exit with its result",
		Long: `Creates a task and starts it, shows its steps, output and files, and asks its questions here.
Each --then is queued in the same conversation, and runs once the prompt before it has completed.
It follows through retries and waits, and says why it waits and until when.
The exit code is 0 only if they all complete. Ctrl-C stops following, and the task goes on.
With - as PROMPT, it reads standard input.`,
		Example: `  errand run "Fix the flaky login test" --project web
  errand run "Add a rate limiter" --then "Test it" --then "Document it" --worktree --detach`,
		Args: takes(1, 1),
	}
	title := cmd.Flags().String("title", "", "the task's title (default: the prompt's first line)")
	detach := cmd.Flags().Bool("detach", false, "print the task's id and exit, without following it")
	flags := addTaskFlags(cmd)
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		prompts, err := readPrompts(cmd, append(args, flags.then...)...)
		if err != nil {
			return err
		}
		start, err := client.GetEventCursor(cmd.Context(), api)
		if err != nil {
			return err
		}
		task, err := flags.create(cmd, api, client.CreateTaskInput{
			Title: cmp.Or(*title, harmlessLine(shorten(prompts[0], 80))), Instructions: &prompts[0], InitialPretasks: prompts[1:], Start: true,
		})
		if err != nil {
			return err
		}
		if *detach {
			return show(cmd, task, func(p *printer) { p.linef("%s", task.Id) })
		}
		return followToEnd(cmd, api, task, start.EventCursor)
	})
}

func newTaskFollow() *cobra.Command {
	cmd := &cobra.Command{Use: "follow TASK", Short: "Follow a task live, and exit with its result", Args: takes(1, 1)}
	return onTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		task, err := getTask(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return followToEnd(cmd, api, task, "")
	})
}

// followToEnd fails unless the task and all its queue complete. With --json the live view moves to standard error.
func followToEnd(cmd *cobra.Command, api *client.Client, task *client.Task, after string) error {
	p := stdout(cmd)
	if wantsJSON(cmd) {
		p = stderr(cmd)
	}
	f := newFollower(cmd, api, p, task.Id, func(command string) string { return hint(cmd, command) })
	f.view.heading(task)
	finished, err := f.follow(cmd.Context(), after)
	if err != nil && cmd.Context().Err() != nil {
		stderr(cmd).linef("\nThe task goes on. To stop it: %s", f.hint("task stop"))
		if task.NextRunAt != nil {
			stderr(cmd).linef("That turns its schedule off too, unless you add --keep-schedule.")
		}
		return errShown
	}
	if err != nil {
		return err
	}
	outcome := f.conclude(cmd.Context(), finished)
	return cmp.Or(show(cmd, finished, func(*printer) {}), outcome)
}
