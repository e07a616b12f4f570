// Package tasks has the run, task, schedule, inbox and report commands.
package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// NewTask returns the "errand task" command.
func NewTask() *cobra.Command {
	return cmdutil.Group("task", "Create, inspect and control tasks",
		newTaskCreate(), newTaskList(), newTaskShow(), newTaskFollow(), newTaskLog(), newTaskEdit(),
		newTaskStart(),
		newTaskAction("pause", "Halt a task's agent", func(ctx context.Context, api *client.Client, id string) (*client.Task, error) {
			reply, err := client.PauseTask(ctx, api, id)
			return &reply.Result.Task, err
		}),
		newTaskAction("resume", "Let a paused task go on", func(ctx context.Context, api *client.Client, id string) (*client.Task, error) {
			reply, err := client.ResumeTask(ctx, api, id)
			return &reply.Result.Task, err
		}),
		newTaskStop(),
		newTaskRestart(),
		newTaskDelete(), newTaskMessage(), newTaskFiles(), newTaskDownload(),
	)
}

func newTaskAction(name, short string, act func(context.Context, *client.Client, string) (*client.Task, error)) *cobra.Command {
	cmd := &cobra.Command{Use: name + " TASK", Short: short, Args: cmdutil.ArgCount(1, 1)}
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		task, err := act(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return showStatus(cmd, task)
	})
}

// withEachTask is lookup.WithTask for a command that takes several tasks. One that fails does not keep it from the rest.
func withEachTask(cmd *cobra.Command, run cmdutil.APIFunc) *cobra.Command {
	runOne := lookup.WithTask(cmd, run).RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (failed error) {
		if len(args) == 1 {
			return runOne(cmd, args)
		}
		for i, task := range args {
			if slices.Contains(args[:i], task) {
				continue
			}
			err := runOne(cmd, []string{task})
			if _, isMisused := errors.AsType[cmdutil.UsageError](err); isMisused && i == 0 || cmd.Context().Err() != nil {
				return err
			}
			if err != nil {
				term.Stderr(cmd).Linef("errand: %s: %s", task, cmdutil.ErrorMessage(err))
				failed = cmdutil.ErrReported
			}
		}
		return failed
	}
	return cmd
}

func newTaskStart() *cobra.Command {
	cmd := &cobra.Command{Use: "start TASK", Short: "Start a task that has never run", Args: cmdutil.ArgCount(1, 1)}
	addArgumentFlag(cmd, "")
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		arguments, err := argumentsFromFlags(cmd)
		if err != nil {
			return err
		}
		reply, err := client.StartTask(cmd.Context(), api, args[0], arguments, client.NewKey())
		if err != nil {
			return cmdutil.AsFlagError(err, "")
		}
		return showStatus(cmd, &reply.Result.Task)
	})
}

func newTaskRestart() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restart TASK...",
		Short: "Run a finished task again from its first prompt, in a new session",
		Long: `Runs the task's own prompts again in a new session. Prompts that you added or edited in the old queue move behind them.
A schedule that "errand task stop" turned off is turned on. To run only a failed prompt again, use "errand queue retry".`,
		Args: cmdutil.ArgCount(1, -1),
	}
	addArgumentFlag(cmd, " (default: the last run's values)")
	return withEachTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		arguments, err := argumentsFromFlags(cmd)
		if err != nil {
			return err
		}
		reply, err := client.RestartTask(cmd.Context(), api, args[0], arguments, client.NewKey())
		if err != nil {
			return cmdutil.AsFlagError(err, "")
		}
		return showStatus(cmd, &reply.Result.Task, reply.Result.Notices...)
	})
}

// showStatus prints a task's status after an action, with the server's notices about any side effects.
func showStatus(cmd *cobra.Command, task *client.Task, notices ...string) error {
	return cmdutil.Show(cmd, task, func(p *term.Printer) {
		p.Linef("%s is now %s.", task.Id, term.EnumText(task.Status))
		for _, notice := range notices {
			p.Linef("%s", notice)
		}
		// Only mention a wait with a known end. Any other may be over by the time that the user reads this.
		if w := view.WaitFor(task.CurrentExecution, cmdutil.TaskHinter(cmd, task)); w.Until != nil {
			p.Linef("It is waiting for %s", w)
		}
		view.ScheduleState(p, task, cmdutil.TaskHinter(cmd, task))
	})
}

func newTaskStop() *cobra.Command {
	cmd := &cobra.Command{Use: "stop TASK...", Short: "End a task's agent, and turn its schedule off", Args: cmdutil.ArgCount(1, -1)}
	keep := cmd.Flags().Bool("keep-schedule", false, "end only this run, and leave the schedule on")
	return withEachTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		if *keep {
			reply, err := client.StopTaskKeepingSchedule(cmd.Context(), api, args[0])
			if err != nil {
				return err
			}
			return showStopped(cmd, &reply.Result.Task)
		}
		reply, err := client.StopTask(cmd.Context(), api, args[0])
		if err == nil {
			return showStopped(cmd, &reply.Result.Task)
		}
		if client.Is(err, client.Conflict) { // A scheduled task has nothing to stop between two runs.
			if task, _ := lookup.GetTask(cmd.Context(), api, args[0]); task != nil && task.NextRunAt != nil {
				return fmt.Errorf("%w; its schedule is still on, and to turn that off: %s", err, cmdutil.TaskHinter(cmd, task)("schedule off"))
			}
		}
		return err
	})
}

func showStopped(cmd *cobra.Command, task *client.Task) error {
	if e := task.CurrentExecution; e != nil && e.Trigger == client.TriggerDelivery && task.Status == client.TaskStatusPaused {
		return showStatus(cmd, task, "Its run was stopped. Deliveries that were waiting are in a new run: resume that, or stop it too.")
	}
	return showStatus(cmd, task)
}

func newTaskDelete() *cobra.Command {
	cmd := &cobra.Command{Use: "delete TASK...", Short: "Delete a task, with its history and files", Args: cmdutil.ArgCount(1, -1)}
	return withEachTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		reply, err := client.DeleteTask(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, reply.DeleteTask, func(p *term.Printer) { p.Linef("Deleted %s.", reply.DeleteTask.Id) })
	})
}

func newTaskMessage() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "message TASK [TEXT]",
		Short: "Write to a task's agent",
		Long:  "Writes to the agent of an unfinished task. With - as TEXT, it reads standard input.",
		Args:  cmdutil.ArgCount(1, 2),
	}
	paths := cmd.Flags().StringArray("attach", nil, "a `file` to send along; repeatable")
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) (err error) {
		input := client.SendMessageInput{IdempotencyKey: client.NewKey()}
		if len(args) == 2 {
			if input.Body, err = cmdutil.ReadText(cmd, args[1]); err != nil {
				return err
			}
		}
		for _, path := range *paths {
			upload, err := cmdutil.NewUpload(path)
			if err != nil {
				return err
			}
			input.Attachments = append(input.Attachments, upload)
		}
		if input.ExecutionId, err = lookup.LatestExecutionID(cmd.Context(), api, args[0]); err != nil {
			return err
		}
		reply, err := client.SendMessage(cmd.Context(), api, input)
		if err != nil {
			return err
		}
		message := &reply.SendMessage.Message
		return cmdutil.Show(cmd, message, func(p *term.Printer) { p.Linef("Sent %s.", message.Id) })
	})
}
