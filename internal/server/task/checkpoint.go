package task

import (
	"cmp"
	"context"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// Checkpoint is a snapshot of a project's files.
type Checkpoint struct {
	db.Row
	keyset.Listed
	SessionID id.ID
	SubtaskID id.ID
	Index     int
	Ref       string
	DiffID    id.ID `bun:",nullzero"`
	Timestamp time.Time
}

// CheckpointReport is a snapshot as a bot reports it.
type CheckpointReport struct {
	SubtaskID id.ID
	Ref       string
	Timestamp *time.Time
	Diffs     []*DiffReport
	// Last is whether the subtask's work ends here.
	Last           bool
	IdempotencyKey string
}

// Checkpoints returns checkpoints by id.
func (s *Service) Checkpoints(ctx context.Context, ids []id.ID) (map[id.ID]*Checkpoint, error) {
	return byID[Checkpoint](ctx, s, checkpointsOf, ids)
}

// CheckpointsOfSessions returns a page of each session's checkpoints, by index.
func (s *Service) CheckpointsOfSessions(ctx context.Context, sessionIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[Checkpoint], error) {
	parent := keyset.Parent[Checkpoint]{Column: "session_id", Of: func(c *Checkpoint) id.ID { return c.SessionID }}
	return listEach(ctx, s, checkpointsOf, parent, sessionIDs, keyset.OldestFirst, r)
}

// CheckpointsOfSubtasks returns a page of each subtask's checkpoints, by index.
func (s *Service) CheckpointsOfSubtasks(ctx context.Context, subtaskIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[Checkpoint], error) {
	parent := keyset.Parent[Checkpoint]{Column: "subtask_id", Of: func(c *Checkpoint) id.ID { return c.SubtaskID }}
	return listEach(ctx, s, checkpointsOf, parent, subtaskIDs, keyset.OldestFirst, r)
}

// ReportCheckpoint adds a snapshot, together with the diffs that end at it.
func (s *Service) ReportCheckpoint(ctx context.Context, in CheckpointReport) (added *Checkpoint, err error) {
	subtask, err := s.reportedSubtask(ctx, in.SubtaskID)
	if err = fault.First(err, text.CheckName("ref", in.Ref), checkSpans(in.Diffs)); err != nil {
		return nil, err
	}
	diffs, release, err := s.prepareDiffs(ctx, subtask.SessionID, in)
	defer release()
	if err != nil {
		return nil, err
	}
	err = s.reportOnSubtask(ctx, subtask, func(c *change) error {
		added, err = addOnce[Checkpoint](ctx, c, "checkpoint", in.IdempotencyKey, func() (id.ID, error) {
			return c.addCheckpoint(ctx, subtask, in, diffs)
		})
		return err
	})
	return added, err
}

func (c *change) addCheckpoint(ctx context.Context, subtask *Subtask, in CheckpointReport, diffs []preparedDiff) (id.ID, error) {
	if err := c.openToLastWords(); err != nil {
		return "", err
	}
	diffOf, err := c.addDiffs(ctx, diffs)
	if err != nil {
		return "", err
	}
	added := c.newCheckpoint(subtask, in.Ref, c.Now)
	added.DiffID = diffOf[OfCheckpoint]
	if in.Timestamp != nil && in.Timestamp.Before(c.Now) && in.Timestamp.After(subtask.Timestamp) {
		added.Timestamp = *in.Timestamp // but a runner's clock may be far off
	}
	if _, err := c.NewInsert().Model(added).Returning("NULL").Exec(ctx); err != nil {
		return "", err
	}
	c.emit(CheckpointAdded, Facts{CheckpointID: added.ID, SubtaskID: subtask.ID})

	replaced := []id.ID{subtask.DiffID, c.session.DiffID, diffOf[OfSubtask], diffOf[OfSession]}
	if diffOf[OfSubtask] != "" && !c.overtaken(subtask) {
		subtask.DiffID, subtask.DiffFault, subtask.IsDiffFinal = diffOf[OfSubtask], "", in.Last
	}
	if diffOf[OfSession] != "" && subtask.Index >= c.session.DiffFrom && !c.overtaken(subtask) {
		c.session.DiffID, c.session.DiffFrom = diffOf[OfSession], subtask.Index
	}
	subtask.HasCheckpoints = true
	if err := c.saveDiffOf(ctx, subtask); err != nil {
		return "", err
	}
	return added.ID, c.retireUnused(ctx, replaced...)
}

// newCheckpoint returns the next checkpoint of the change's session.
func (c *change) newCheckpoint(subtask *Subtask, ref string, at time.Time) *Checkpoint {
	c.session.CheckpointCount++
	return &Checkpoint{
		Row: db.NewRow(id.Checkpoint, subtask.WorkspaceID), SessionID: subtask.SessionID, SubtaskID: subtask.ID,
		Index: c.session.CheckpointCount - 1, Ref: ref, Timestamp: at,
	}
}

// overtaken reports whether a retry has taken a subtask over from the execution, whose last words then come too late for its diff.
func (c *change) overtaken(subtask *Subtask) bool {
	return c.run.finished() && subtask.ExecutionID != c.run.ID
}

// ReportNoDiff records why a subtask has no diff. One that it had so far would mislead, and goes.
func (s *Service) ReportNoDiff(ctx context.Context, subtaskID id.ID, reason string) (*Subtask, error) {
	subtask, err := s.reportedSubtask(ctx, subtaskID)
	if err != nil {
		return nil, err
	}
	reason = cmp.Or(text.SanitizeBody(reason), "its bot gave no reason")
	return subtask, s.reportOnSubtask(ctx, subtask, func(c *change) error {
		if subtask.DiffFault == reason || c.overtaken(subtask) {
			return nil
		}
		if err := c.openToLastWords(); err != nil {
			return err
		}
		dropped := subtask.DiffID
		subtask.DiffID, subtask.DiffFault, subtask.IsDiffFinal = "", reason, false
		c.emit(SubtaskUpdated, Facts{SubtaskID: subtask.ID})
		if err := c.saveDiffOf(ctx, subtask); err != nil {
			return err
		}
		return c.retireUnused(ctx, dropped)
	})
}

// reportedSubtask returns the subtask that a bot's report names.
func (s *Service) reportedSubtask(ctx context.Context, subtaskID id.ID) (*Subtask, error) {
	caller, err := auth.Bot(ctx)
	if err != nil {
		return nil, err
	}
	subtask, err := db.One[Subtask](ctx, subtasksOf(s.db, caller).
		Where("id = ? AND first_attempt_id IN (?)", subtaskID, executionsOf(s.db, caller).Column("first_attempt_id")))
	if subtask == nil && err == nil {
		err = fault.NotFound("subtaskId", id.Subtask, subtaskID)
	}
	return subtask, err
}

// reportOnSubtask runs a bot's rule with the subtask's session, after it has read the subtask afresh.
// The execution is the secret's own, or else the subtask's latest.
func (s *Service) reportOnSubtask(ctx context.Context, subtask *Subtask, rule func(*change) error) error {
	caller, err := auth.Bot(ctx)
	if err != nil {
		return err
	}
	_, err = s.report(ctx, cmp.Or(caller.ExecutionID, subtask.ExecutionID), func(c *change) error {
		if err := c.NewSelect().Model(subtask).WherePK().Scan(ctx); err != nil {
			return err
		}
		if err := c.useSession(ctx, subtask.SessionID); err != nil {
			return err
		}
		return rule(c)
	})
	return err
}

func (c *change) saveDiffOf(ctx context.Context, subtask *Subtask) error {
	_, err := c.NewUpdate().Model(subtask).Column("has_checkpoints", "diff_id", "is_diff_final", "diff_fault").WherePK().Returning("NULL").Exec(ctx)
	return err
}
