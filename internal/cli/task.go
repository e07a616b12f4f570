package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

func newTask() *cobra.Command {
	return group("task", "Create, inspect and control tasks",
		newTaskCreate(), newTaskList(), newTaskShow(), newTaskFollow(), newTaskLog(), newTaskEdit(),
		newTaskAction("start", "Start a task that has never run", func(ctx context.Context, api *client.Client, id string) (*client.Task, error) {
			reply, err := client.StartTask(ctx, api, id, client.NewKey())
			return &reply.Result.Task, err
		}),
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
	cmd := &cobra.Command{Use: name + " TASK", Short: short, Args: takes(1, 1)}
	return onTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		task, err := act(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return showStatus(cmd, task)
	})
}

func newTaskRestart() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restart TASK",
		Short: "Run a finished task again from its first prompt, in a new session",
		Long: `Runs the task's own prompts again in a new session. Prompts that you added to the old queue move behind them.
A schedule that "errand task stop" turned off is turned on. To run only a failed prompt again, use "errand queue retry".`,
		Args: takes(1, 1),
	}
	return onTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		reply, err := client.RestartTask(cmd.Context(), api, args[0], client.NewKey())
		if err != nil {
			return err
		}
		return showStatus(cmd, &reply.Result.Task, reply.Result.Notices...)
	})
}

// showStatus says what an action left the task as, and what else it did.
func showStatus(cmd *cobra.Command, task *client.Task, notices ...string) error {
	return show(cmd, task, func(p *printer) {
		p.linef("%s is now %s.", task.Id, words(task.Status))
		for _, notice := range notices {
			p.linef("%s", notice)
		}
		// A wait of any other kind may be over before it is read.
		if w := waitOf(task.CurrentExecution, taskHinter(cmd, task)); w.until != nil {
			p.linef("It is waiting for %s", w)
		}
		p.scheduleState(task, taskHinter(cmd, task))
	})
}

func newTaskStop() *cobra.Command {
	cmd := &cobra.Command{Use: "stop TASK", Short: "End a task's agent, and turn its schedule off", Args: takes(1, 1)}
	keep := cmd.Flags().Bool("keep-schedule", false, "end only this run, and leave the schedule on")
	return onTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		if *keep {
			reply, err := client.StopTaskKeepingSchedule(cmd.Context(), api, args[0])
			if err != nil {
				return err
			}
			return showStatus(cmd, &reply.Result.Task)
		}
		reply, err := client.StopTask(cmd.Context(), api, args[0])
		if err == nil {
			return showStatus(cmd, &reply.Result.Task)
		}
		if client.Is(err, client.Conflict) { // Between two runs there is no agent to end.
			if task, _ := getTask(cmd.Context(), api, args[0]); task != nil && task.NextRunAt != nil {
				return fmt.Errorf("%w; its schedule is still on, and to turn that off: %s", err, taskHinter(cmd, task)("schedule off"))
			}
		}
		return err
	})
}

func newTaskDelete() *cobra.Command {
	cmd := &cobra.Command{Use: "delete TASK", Short: "Delete a task, with its history and files", Args: takes(1, 1)}
	return onTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		reply, err := client.DeleteTask(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return show(cmd, reply.DeleteTask, func(p *printer) { p.linef("Deleted %s.", reply.DeleteTask.Id) })
	})
}

func newTaskMessage() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "message TASK [TEXT]",
		Short: "Write to a task's agent",
		Long:  "Writes to the agent of an unfinished task. With - as TEXT, it reads standard input.",
		Args:  takes(1, 2),
	}
	paths := cmd.Flags().StringArray("attach", nil, "a `file` to send along; repeatable")
	return onTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) (err error) {
		input := client.SendMessageInput{IdempotencyKey: client.NewKey()}
		if len(args) == 2 {
			if input.Body, err = readText(cmd, args[1]); err != nil {
				return err
			}
		}
		for _, path := range *paths {
			upload, err := uploadOf(path)
			if err != nil {
				return err
			}
			input.Attachments = append(input.Attachments, upload)
		}
		if input.ExecutionId, err = latestExecution(cmd.Context(), api, args[0]); err != nil {
			return err
		}
		reply, err := client.SendMessage(cmd.Context(), api, input)
		if err != nil {
			return err
		}
		message := &reply.SendMessage.Message
		return show(cmd, message, func(p *printer) { p.linef("Sent %s.", message.Id) })
	})
}

func getTask(ctx context.Context, api *client.Client, id string) (*client.Task, error) {
	reply, err := client.GetTask(ctx, api, id)
	if err == nil && reply.Task == nil {
		err = noSuchTask(id)
	}
	return reply.Task, err
}

func noSuchTask(id string) error {
	return fmt.Errorf(`there is no task %q; "errand task list" shows their ids`, id)
}

// latestExecution returns the id of a task's latest execution.
func latestExecution(ctx context.Context, api *client.Client, taskID string) (string, error) {
	task, err := getTask(ctx, api, taskID)
	if err != nil {
		return "", err
	}
	if task.CurrentExecution == nil {
		return "", fmt.Errorf(`%s has never run; start it with "errand task start"`, taskID)
	}
	return task.CurrentExecution.Id, nil
}
