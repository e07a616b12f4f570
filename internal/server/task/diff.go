package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/store"
)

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

// DiffReport is a diff that ends at the checkpoint which it is reported with.
type DiffReport struct {
	Of      []engine.Span
	FromRef string
	// Patch is nil if nothing changed.
	Patch   *Upload
	Omitted []*diffstore.OmittedPath
	// Revises is nil if Patch is the whole diff.
	Revises *diffstore.Revision
}

// ReportCheckpoint adds a snapshot, together with the diffs that end at it.
func (s *Service) ReportCheckpoint(ctx context.Context, in CheckpointReport) (added *engine.Checkpoint, err error) {
	subtask, executionID, err := s.reportedSubtask(ctx, in.SubtaskID)
	if err = fault.First(err, text.CheckName("ref", in.Ref), checkSpans(in.Diffs)); err != nil {
		return nil, err
	}
	checkpoint := engine.NewCheckpoint{
		SubtaskID: in.SubtaskID, Ref: in.Ref, Timestamp: in.Timestamp, Last: in.Last, IdempotencyKey: in.IdempotencyKey, Diffs: map[engine.Span]id.ID{},
	}
	diffs := make([]diffstore.NewDiff, len(in.Diffs))
	for i, reported := range in.Diffs {
		diffs[i] = diffstore.NewDiff{ID: id.New(id.Diff), SessionID: subtask.SessionID, FromRef: reported.FromRef, ToRef: in.Ref, Omitted: reported.Omitted}
		release, err := s.preparePatch(ctx, &diffs[i], fmt.Sprintf("diffs[%d].patch", i), reported.Patch)
		defer release()
		if err != nil {
			return nil, err
		}
		for _, span := range reported.Of {
			checkpoint.Diffs[span] = diffs[i].ID
			checkpoint.ChangesFiles = checkpoint.ChangesFiles || span == engine.OfSubtask && !diffs[i].Patch.IsEmpty()
		}
	}
	err = s.asReporter(ctx, executionID, store.ForDiffs, func(tx *store.Tx) error {
		var (
			isRepeat bool
			// These are the session's diff before and after.
			earlierID, laterID id.ID
		)
		effects, err := tx.Evaluate(ctx, func(c *engine.Change) error {
			e, err := c.BeginReport(executionID)
			if err == nil {
				earlierID = c.Session(e.SessionID).DiffID
				added, isRepeat, err = c.ReportCheckpoint(e, checkpoint)
				laterID = c.Session(e.SessionID).DiffID
			}
			return err
		})
		if err != nil || isRepeat {
			return err
		}
		var whole []diffstore.NewDiff
		for i, diff := range diffs {
			if revision := in.Diffs[i].Revises; revision == nil {
				whole = append(whole, diff)
			} else if diff.ID == laterID { // One that came too late to be the session's diff is of no use.
				if err := s.Diffs.Revise(ctx, tx.Tx, diff, earlierID, *revision, fmt.Sprintf("diffs[%d].revises", i)); err != nil {
					return err
				}
			}
		}
		return s.writeWithDiffs(ctx, tx, effects, whole...)
	})
	return added, err
}

// ReportNoDiff records why a subtask has no diff.
func (s *Service) ReportNoDiff(ctx context.Context, subtaskID id.ID, reason string) (*engine.Subtask, error) {
	_, executionID, err := s.reportedSubtask(ctx, subtaskID)
	if err != nil {
		return nil, err
	}
	return report(ctx, s, executionID, store.ForDiffs, func(c *engine.Change, e *engine.Execution) (*engine.Subtask, error) {
		return c.ReportNoDiff(e, subtaskID, reason)
	})
}

// reportedSubtask returns the subtask that a bot's report names, and the execution that reports: the secret's own, or else the subtask's latest.
func (s *Service) reportedSubtask(ctx context.Context, subtaskID id.ID) (_ *engine.Subtask, executionID id.ID, _ error) {
	caller, err := auth.Bot(ctx)
	if err != nil {
		return nil, "", err
	}
	subtask, err := s.ReportedSubtask(ctx, caller, subtaskID)
	if subtask == nil {
		return nil, "", fault.First(err, fault.NotFound("subtaskId", id.Subtask, subtaskID))
	}
	return subtask, cmp.Or(caller.ExecutionID, subtask.ExecutionID), nil
}

// writeWithDiffs stores diffs, and then the effects that refer to them.
func (s *Service) writeWithDiffs(ctx context.Context, tx *store.Tx, effects *engine.Effects, diffs ...diffstore.NewDiff) error {
	for _, diff := range diffs {
		if _, err := s.Diffs.Add(ctx, tx.Tx, diff); err != nil {
			return err
		}
	}
	return tx.Write(ctx, effects)
}

func checkSpans(diffs []*DiffReport) error {
	var seen []engine.Span
	for i, diff := range diffs {
		field := fmt.Sprintf("diffs[%d]", i)
		if len(diff.Of) == 0 {
			return fault.Invalid(field+".of", "must not be empty; name CHECKPOINT, SUBTASK or SESSION")
		}
		for _, span := range diff.Of {
			if slices.Contains(seen, span) {
				return fault.Invalid(field+".of", "names %s again; report one diff for each span", span)
			}
			seen = append(seen, span)
		}
		if diff.Revises != nil && !slices.Equal(diff.Of, []engine.Span{engine.OfSession}) {
			return fault.Invalid(field+".revises", "is only for a diff of the SESSION alone; send the others whole")
		}
		if err := text.CheckName(field+".fromRef", diff.FromRef); err != nil {
			return err
		}
	}
	return nil
}

// preparePatch reads an uploaded patch, if there is one, into a diff before any lock is taken.
// Call release after the transaction, even after an error.
func (s *Service) preparePatch(ctx context.Context, diff *diffstore.NewDiff, field string, patch *Upload) (release func(), err error) {
	if patch == nil {
		return func() {}, nil
	}
	if err := patch.reserved.Check(s.db.Now()); err != nil {
		return func() {}, err
	}
	content, err := s.blobs.Store.Fetch(ctx, patch.blob.ID)
	if err != nil {
		return func() {}, err
	}
	diff.Patch, err = s.Diffs.Prepare(ctx, diff.SessionID, field, content)
	return func() {
		s.Diffs.Release(ctx, diff.Patch)
		_ = content.Close()
	}, err
}
