package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/errand/errand/internal/client"
)

func getTurn(ctx context.Context, api *client.Client, executionID string) (*client.Turn, error) {
	var turn *client.Turn
	prompts, err := client.Gather(client.NoLimit, func(first int, after *string) ([]client.PastPrompt, client.Page, error) {
		reply, err := client.GetTurn(ctx, api, executionID, first, after)
		if err == nil && reply.Execution == nil {
			err = errors.New("the task was deleted")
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

// begin heads an execution that an agent has taken, once. A session's only prompt needs no heading but the task's,
// and a retry has had its prompt's.
func (f *follower) begin(ctx context.Context, executionID string) error {
	if f.begun[executionID] {
		return nil
	}
	turn, err := getTurn(ctx, f.api, executionID)
	if err != nil || len(turn.Subtasks.Nodes) == 0 {
		return err
	}
	f.head(turn)
	// A retry has its subtasks before an agent has it.
	if f.begun[executionID] = turn.StartedAt != nil; turn.StartedAt != nil && turn.RetryOf != nil {
		f.view.notice(attemptOf(&turn.Execution, turn.Task.MaxAttempts))
	} else if turn.StartedAt != nil {
		f.view.origin(&turn.Execution, turn.Task.MaxAttempts)
	}
	return nil
}

func (f *follower) head(turn *client.Turn) {
	own := promptOf(&turn.Subtasks.Nodes[0])
	if f.headed[*own.SubtaskID] {
		return
	}
	f.headed[*own.SubtaskID] = true
	if own.Number > 1 || len(turn.Queue.Pretasks) > 0 || turn.Queue.Subtasks.TotalCount > len(turn.Subtasks.Nodes) {
		if len(f.ended) > 0 {
			f.view.linef("")
		}
		f.view.banner(fmt.Sprintf("Prompt %d: %s", own.Number, own.label()))
		f.queued = true
	}
}

// end draws how an execution ended and what it changed, once.
func (f *follower) end(ctx context.Context, executionID string) error {
	if f.ended[executionID] {
		return nil
	}
	turn, err := getTurn(ctx, f.api, executionID)
	if err != nil {
		return err
	}
	f.ended[executionID] = true
	f.view.progress(turn.Steps)
	clear(f.view.steps)
	f.view.blockedHosts(f.interview.hint, turn.BlockedHosts...)
	if turn.Retry != nil {
		f.view.setback(turn)
		return nil
	}
	if !f.queued {
		f.view.linef("")
	}
	f.view.result(&turn.Execution)
	for _, past := range turn.Subtasks.Nodes {
		p, name := promptOf(&past), ""
		if len(turn.Subtasks.Nodes) > 1 {
			name = "Prompt " + strconv.Itoa(p.Number) + ": "
		}
		if f.queued || p.changedFiles() {
			f.view.linef("  %s%s", name, f.view.changes(&p))
		}
	}
	return nil
}

// conclude says where a finished task's queue stands and what to do next. It fails unless all its prompts completed.
func (f *follower) conclude(ctx context.Context, task *client.Task) error {
	q, err := readQueue(ctx, f.api, task.CurrentExecution.Session.Id)
	if err != nil {
		return err
	}
	hint := f.hint
	if len(f.view.drawn) > 0 {
		f.view.linef("  %s %s", f.view.faint("To get its files:"), hint("task download"))
	}
	if changed := q.lastToUndo() != nil; changed && f.queued {
		f.view.linef("\n%s %s", f.view.faint("To read the changes:"), hint("diff", "--each"))
	} else if changed {
		f.view.linef("  %s %s", f.view.faint("To read the changes:"), hint("diff"))
	}
	f.view.standstill(q, hint)
	if task.Schedule != nil {
		f.view.linef("")
		f.view.scheduleState(task, hint)
	}
	if task.Status != client.TaskStatusCompleted || (len(q.waiting()) > 0 && !q.running()) {
		return errShown
	}
	return nil
}
