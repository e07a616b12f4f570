package task

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
)

const maxImportedCheckpoints = 10_000

// ImportedSubtask is a prompt that ran outside Errand. A nil field stays as it is.
type ImportedSubtask struct {
	SessionID    id.ID
	Index        int
	Prompt       string
	Timestamp    *time.Time
	Usage        *Usage
	Checkpoints  []*ImportedCheckpoint
	NoDiffReason string
}

// ImportedCheckpoint is a snapshot that was taken outside Errand.
type ImportedCheckpoint struct {
	Ref       string
	Timestamp *time.Time
}

// ImportSubtask adds or updates a prompt that ran outside Errand.
func (s *Service) ImportSubtask(ctx context.Context, in ImportedSubtask) (subtask *Subtask, err error) {
	_, err = s.actOnSession(ctx, "sessionId", in.SessionID, func(c *change) error {
		if err := in.check(c.session); err != nil {
			return err
		}
		stored, err := c.placeSubtask(ctx, in)
		if err != nil {
			return err
		}
		isNew := stored.Position == 0 // which is read back only with a stored one
		subtask = new(*stored)
		if in.Usage != nil && !in.Usage.equal(subtask.Usage) {
			subtask.Usage = *in.Usage
		}
		if in.NoDiffReason != "" {
			subtask.DiffID, subtask.DiffFault, subtask.IsDiffFinal = "", text.SanitizeBody(in.NoDiffReason), false
		}
		if in.Checkpoints != nil {
			if err := c.placeCheckpoints(ctx, subtask, in.Checkpoints); err != nil {
				return err
			}
		}
		if *subtask == *stored {
			return nil
		}
		if !isNew {
			c.emitForSession(SubtaskUpdated, c.session, Facts{SubtaskID: subtask.ID})
		}
		if _, err := c.NewUpdate().Model(subtask).ExcludeColumn("position", "prompt").WherePK().Returning("NULL").Exec(ctx); err != nil {
			return err
		}
		return c.retireUnused(ctx, stored.DiffID)
	})
	return subtask, err
}

func (in ImportedSubtask) check(session *Session) error {
	if len(in.Checkpoints) > maxImportedCheckpoints {
		return fault.Limit("checkpoints", "may hold at most %d; leave out some between the first and the last", maxImportedCheckpoints)
	}
	for _, checkpoint := range in.Checkpoints {
		if err := text.CheckName("checkpoints", checkpoint.Ref); err != nil {
			return err
		}
	}
	if in.Usage != nil {
		if err := in.Usage.check(); err != nil {
			return err
		}
	}
	return fault.Range("index", in.Index, 0, session.SubtaskCount)
}

// placeSubtask returns the subtask at the index if it is the same prompt. Otherwise the conversation has grown, or has gone another way from there.
func (c *change) placeSubtask(ctx context.Context, in ImportedSubtask) (*Subtask, error) {
	prompt := text.SanitizeBody(in.Prompt)
	stored, err := db.One[Subtask](ctx, subtasksOf(c, c.caller).Where("session_id = ? AND index = ?", c.session.ID, in.Index))
	if err != nil {
		return nil, err
	}
	if stored != nil && stored.Prompt == prompt && (in.Timestamp == nil || in.Timestamp.Equal(stored.Timestamp)) {
		return stored, stored.ranOutside("index")
	}
	if err := c.importable(); err != nil {
		return nil, err
	}
	if err := c.deleteSubtasksFrom(ctx, in.Index); err != nil {
		return nil, err
	}
	return c.addOutsideSubtask(ctx, prompt, in.Timestamp)
}

func (c *change) addOutsideSubtask(ctx context.Context, prompt string, at *time.Time) (*Subtask, error) {
	subtask := &Subtask{Prompt: prompt, Timestamp: c.orNow(at)}
	err := c.addSubtask(ctx, subtask)
	c.emitForSession(SubtaskStarted, c.session, Facts{SubtaskID: subtask.ID})
	return subtask, err
}

// ranOutside keeps people from writing what only an execution's bot may report.
func (s *Subtask) ranOutside(field string) error {
	if s.ExecutionID != "" {
		return fault.New(fault.CodeConflict, field, "%s ran in Errand, and only its bot reports on it", s.ID)
	}
	return nil
}

// placeCheckpoints keeps the subtask's checkpoints for as far as they agree with the wanted ones, and replaces the rest.
func (c *change) placeCheckpoints(ctx context.Context, subtask *Subtask, wanted []*ImportedCheckpoint) error {
	stored, err := db.All[Checkpoint](ctx, checkpointsOf(c, c.caller).Where("subtask_id = ?", subtask.ID).Order("position"))
	if err != nil {
		return err
	}
	same := 0
	for same < min(len(stored), len(wanted)) && stored[same].Ref == wanted[same].Ref {
		same++
	}
	if same == len(stored) && same == len(wanted) {
		return nil
	}
	// A session's checkpoints are numbered in one row, so those of later subtasks have to be added again after these.
	var keptUpTo int64
	if same > 0 {
		keptUpTo = stored[same-1].Position
	}
	err = c.deleteCheckpoints(ctx, `subtask_id = ?0 AND position > ?1 OR subtask_id IN (
		SELECT id FROM subtasks WHERE session_id = ?2 AND index > ?3 AND execution_id IS NULL)`, subtask.ID, keptUpTo, c.session.ID, subtask.Index)
	if subtask.HasCheckpoints = len(wanted) > 0; err != nil || same == len(wanted) {
		return err
	}
	var added []*Checkpoint
	for _, w := range wanted[same:] {
		checkpoint := c.newCheckpoint(subtask, w.Ref, c.orNow(w.Timestamp))
		c.emitForSession(CheckpointAdded, c.session, Facts{CheckpointID: checkpoint.ID, SubtaskID: subtask.ID})
		added = append(added, checkpoint)
	}
	_, err = c.NewInsert().Model(&added).Returning("NULL").Exec(ctx)
	return err
}

// deleteCheckpoints deletes those that meet a condition, which are their session's last. The full diff, which may end at one, goes too.
func (c *change) deleteCheckpoints(ctx context.Context, condition string, args ...any) error {
	var gone []*Checkpoint
	_, err := c.NewDelete().Model((*Checkpoint)(nil)).Where(condition, args...).Returning("id, diff_id").Exec(ctx, &gone)
	if err != nil || len(gone) == 0 {
		return err
	}
	diffIDs := []id.ID{c.session.DiffID}
	for _, checkpoint := range gone {
		diffIDs = append(diffIDs, checkpoint.DiffID)
	}
	c.session.DiffID = ""
	err = c.NewRaw("SELECT coalesce(max(index) + 1, 0) FROM checkpoints WHERE session_id = ?", c.session.ID).Scan(ctx, &c.session.CheckpointCount)
	if err != nil {
		return err
	}
	return c.retireUnused(ctx, diffIDs...)
}
