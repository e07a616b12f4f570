package task

import (
	"context"
	"fmt"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
)

// Revert has a session's runner undo one prompt's changes. That is an execution like any other, with a subtask and a diff of its own.
func (s *Service) Revert(ctx context.Context, subtaskID id.ID, idempotencyKey string) (run *Execution, err error) {
	if _, err := auth.Person(ctx, controller); err != nil {
		return nil, err
	}
	subtask, err := find(ctx, s.Subtasks, id.Subtask, subtaskID)
	if err != nil {
		return nil, err
	}
	_, err = s.actOnSession(ctx, "id", subtask.SessionID, func(c *change) error {
		executionID, err := c.sessionKeys("revert "+string(subtaskID)).once(ctx, idempotencyKey, func() (id.ID, error) {
			if err := fault.First(c.revertible(ctx, subtask), c.requireIdle()); err != nil {
				return "", err
			}
			prompt := fmt.Sprintf("Undo “%s”", text.Headline(subtask.Prompt, headlineLength))
			return c.runNow(ctx, &Execution{Trigger: Reverting, RevertsID: subtaskID}, prompt)
		})
		if err == nil {
			run, err = reread[Execution](ctx, c, executionID)
		}
		return err
	})
	return run, err
}

// RevertsOf returns the latest execution that undid each subtask.
func (s *Service) RevertsOf(ctx context.Context, subtaskIDs []id.ID) (map[id.ID]*Execution, error) {
	return oneEach(ctx, s, func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		return where(whereIn(executionsOf, "reverts_id", subtaskIDs), "status", Completed)(conn, caller).Order("position")
	}, func(e *Execution) id.ID { return e.RevertsID })
}

// revertible refuses a subtask whose snapshots the session's runner cannot have.
func (c *change) revertible(ctx context.Context, subtask *Subtask) error {
	if reason := subtask.NoDiffReason(); reason != nil {
		return fault.Conflict("this prompt has no diff to undo: %s", *reason)
	}
	held, err := c.NewSelect().Table("executions").Where("id = ? AND runner_id = ?", string(subtask.ExecutionID), string(c.session.RunnerID)).Exists(ctx)
	if !held && err == nil {
		err = fault.Conflict("no runner holds this prompt's snapshots; undo it by hand, with its patchUrl and git apply --reverse")
	}
	return err
}
