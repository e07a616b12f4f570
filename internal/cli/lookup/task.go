package lookup

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/client"
)

// WithTask is like cmdutil.WithAPI, for a command whose first argument is a task's id. It also accepts a session's id
// there, and replaces it with the id of the session's task.
func WithTask(cmd *cobra.Command, run cmdutil.APIFunc) *cobra.Command {
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		var err error
		if args[0], err = TaskIDFor(cmd.Context(), api, args[0]); err != nil {
			return err
		}
		return run(cmd, api, args)
	})
}

// TaskIDFor returns the id of a session's task if name is a session's id, and otherwise name itself.
func TaskIDFor(ctx context.Context, api *client.Client, name string) (string, error) {
	if !IsID(name, id.Session) {
		return name, nil
	}
	session, err := FindSession(ctx, api, name)
	if err != nil {
		return "", err
	}
	return TaskIDOf(session)
}

// ErrNoExecution means that an execution is gone.
var ErrNoExecution = errors.New("the task was deleted, or its condition has skipped this run")

// GetTurn returns an execution with all the prompts that it worked on.
func GetTurn(ctx context.Context, api *client.Client, executionID string) (*client.Turn, error) {
	var turn *client.Turn
	prompts, err := client.Gather(client.NoLimit, func(first int, after *string) ([]client.PastPrompt, client.Page, error) {
		reply, err := client.GetTurn(ctx, api, executionID, first, after)
		if err == nil && reply.Execution == nil {
			err = ErrNoExecution
		}
		if err != nil {
			return nil, client.Page{}, err
		}
		turn = reply.Execution
		return turn.Subtasks.Nodes, turn.Subtasks.PageInfo, nil
	})
	if err != nil {
		return nil, err
	}
	turn.Subtasks.Nodes = prompts
	return turn, nil
}

// GetTask returns the task with the given id, or an error if there is none.
func GetTask(ctx context.Context, api *client.Client, id string) (*client.Task, error) {
	reply, err := client.GetTask(ctx, api, id)
	if err == nil && reply.Task == nil {
		err = NoSuchTask(id)
	}
	return reply.Task, err
}

// NoSuchTask returns the error for an unknown task id.
func NoSuchTask(id string) error {
	return fmt.Errorf(`there is no task %q; "errand task list" shows their ids`, id)
}

// LatestExecutionID returns the id of a task's latest execution.
func LatestExecutionID(ctx context.Context, api *client.Client, taskID string) (string, error) {
	task, err := GetTask(ctx, api, taskID)
	if err != nil {
		return "", err
	}
	if task.CurrentExecution == nil {
		return "", fmt.Errorf(`%s has never run; start it with "errand task start"`, taskID)
	}
	return task.CurrentExecution.Id, nil
}
