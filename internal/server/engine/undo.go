package engine

import (
	"fmt"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// Undo has a session's runner take back one prompt's changes. That is an execution too, with a subtask and a diff of its own.
func (c *Change) Undo(s *Session, subtaskID id.ID, key string) (*Execution, error) {
	executionID, err := c.once(c.sessionKey(s, "revert "+string(subtaskID), key), func() (id.ID, error) {
		c.need(Subtasks.Key(subtaskID), SubtaskPrompts.Key(subtaskID))
		if err := fault.First(c.requireUndoable(s, subtaskID), c.requireIdle(s)); err != nil {
			return "", err
		}
		e := &Execution{Trigger: TriggerRevert, RevertsID: subtaskID}
		err := c.startExecution(s, e, c.undoPrompt(subtaskID))
		return e.ID, err
	})
	if err != nil {
		return nil, err
	}
	return c.Execution(executionID), nil
}

func (c *Change) undoPrompt(subtaskID id.ID) string {
	return fmt.Sprintf("Undo “%s”", text.Headline(read(c, SubtaskPrompts, subtaskID), headlineLength))
}

// requireUndoable refuses a subtask whose snapshots the session's runner cannot have.
func (c *Change) requireUndoable(s *Session, subtaskID id.ID) error {
	subtask := get(c, Subtasks, subtaskID)
	if subtask == nil {
		return fault.NotFound("id", id.Subtask, subtaskID)
	}
	if reason := subtask.NoDiffReason(); reason != nil {
		return fault.Conflict("this prompt has no diff to undo: %s", *reason)
	}
	if e := c.Execution(subtask.ExecutionID); e == nil || e.RunnerID == "" || e.RunnerID != s.RunnerID {
		return fault.Conflict("no runner holds this prompt's snapshots; download its patch, and undo it with git apply --reverse")
	}
	return nil
}
