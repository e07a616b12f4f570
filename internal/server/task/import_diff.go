package task

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/infra/db"
)

const maxDiffOwners = 101

// ImportedDiff is a diff between two snapshots that were taken outside Errand.
type ImportedDiff struct {
	SessionID id.ID
	// Of are the session, subtasks and checkpoints whose diff it is.
	Of             []id.ID
	FromRef, ToRef string
	Patch          *Upload
	Omitted        []*diffstore.OmittedPath
}

// ImportDiff sets the diff of a session, and of subtasks and checkpoints that are from outside Errand.
func (s *Service) ImportDiff(ctx context.Context, in ImportedDiff) (*Session, error) {
	caller, err := auth.Person(ctx, controller)
	if err != nil {
		return nil, err
	}
	if len(in.Of) == 0 || len(in.Of) > maxDiffOwners {
		return nil, fault.Invalid("of", "must name from 1 to %d things whose diff it is", maxDiffOwners)
	}
	// Before the patch is stored under the session's id.
	visible, err := sessionsOf(s.db, caller).Where("id = ?", in.SessionID).Exists(ctx)
	if !visible && err == nil {
		err = fault.NotFound("sessionId", id.Session, in.SessionID)
	}
	if err = fault.First(err, text.CheckName("fromRef", in.FromRef), text.CheckName("toRef", in.ToRef)); err != nil {
		return nil, err
	}
	diff := diffstore.NewDiff{SessionID: in.SessionID, FromRef: in.FromRef, ToRef: in.ToRef, Omitted: in.Omitted}
	release, err := s.preparePatch(ctx, &diff, "patch", in.Patch)
	defer release()
	if err != nil {
		return nil, err
	}
	return s.actOnSession(ctx, "sessionId", in.SessionID, func(c *change) error {
		diffID, err := s.Diffs.Add(ctx, c.Tx, diff)
		if err != nil {
			return err
		}
		replaced := make([]id.ID, len(in.Of))
		for i, owner := range in.Of {
			if replaced[i], err = c.giveDiff(ctx, owner, diffID); err != nil {
				return err
			}
		}
		return c.retireUnused(ctx, replaced...)
	})
}

// giveDiff makes a diff that of the session, or of one of its subtasks or checkpoints, and returns the one that it had.
func (c *change) giveDiff(ctx context.Context, owner, diffID id.ID) (replaced id.ID, err error) {
	if owner == c.session.ID {
		if c.session.TaskID != "" && !c.session.InTerminal {
			return "", fault.New(fault.CodeConflict, "of", "this session runs in Errand, and only its bot reports its diff")
		}
		replaced, c.session.DiffID = c.session.DiffID, diffID
		c.emitForSession(SessionUpdated, c.session, Facts{})
		return replaced, nil
	}
	snapshot, err := db.One[Checkpoint](ctx, checkpointsOf(c, c.caller).Where("id = ?", owner))
	if err != nil {
		return "", err
	}
	subtaskID := owner
	if snapshot != nil {
		subtaskID = snapshot.SubtaskID
	}
	subtask, err := db.One[Subtask](ctx, subtasksOf(c, c.caller).ExcludeColumn("prompt").Where("id = ? AND session_id = ?", subtaskID, c.session.ID))
	if subtask == nil && err == nil {
		err = fault.New(fault.CodeNotFound, "of", "%.64q is not this session, nor one of its subtasks or checkpoints", owner)
	}
	if err != nil {
		return "", err
	}
	if err := subtask.ranOutside("of"); err != nil {
		return "", err
	}
	c.emitForSession(SubtaskUpdated, c.session, Facts{SubtaskID: subtask.ID})
	if snapshot != nil {
		_, err := c.ExecContext(ctx, "UPDATE checkpoints SET diff_id = ? WHERE id = ?", diffID, owner)
		return snapshot.DiffID, err
	}
	replaced, subtask.DiffID, subtask.DiffFault, subtask.IsDiffFinal = subtask.DiffID, diffID, "", true
	return replaced, c.saveDiffOf(ctx, subtask)
}
