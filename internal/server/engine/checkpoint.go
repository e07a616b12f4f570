package engine

import (
	"cmp"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/record"
)

// Checkpoint is a snapshot of a project's files.
type Checkpoint struct {
	record.Row
	record.Listed
	SessionID id.ID
	SubtaskID id.ID
	Index     int
	Ref       string
	DiffID    id.ID `bun:",nullzero"`
	Timestamp time.Time
}

// Span is what a diff covers.
type Span string

// The spans.
const (
	OfCheckpoint Span = "CHECKPOINT"
	OfSubtask    Span = "SUBTASK"
	OfSession    Span = "SESSION"
)

// NewCheckpoint is a snapshot that a bot reports.
type NewCheckpoint struct {
	SubtaskID id.ID
	Ref       string
	Timestamp *time.Time
	// Diffs are the ids for the diffs that end at it.
	Diffs map[Span]id.ID
	// ChangesFiles is whether the subtask's diff is among them, and is not empty.
	ChangesFiles bool
	// Last is whether the subtask's work ends here.
	Last           bool
	IdempotencyKey string
}

// ReportCheckpoint adds a snapshot. Unless it was a repeat, the caller must store its diffs.
func (c *Change) ReportCheckpoint(e *Execution, in NewCheckpoint) (checkpoint *Checkpoint, isRepeat bool, err error) {
	isRepeat = true
	checkpointID, err := c.once(c.executionKey(e, "checkpoint", in.IdempotencyKey), func() (id.ID, error) {
		if err := c.requireUnfinishedOrSecret(e); err != nil {
			return "", err
		}
		isRepeat = false
		return c.reportCheckpoint(e, in).ID, nil
	})
	if err != nil {
		return nil, false, err
	}
	return get(c, Checkpoints, checkpointID), isRepeat, nil
}

func (c *Change) reportCheckpoint(e *Execution, in NewCheckpoint) *Checkpoint {
	s, subtask := c.Session(e.SessionID), get(c, Subtasks, in.SubtaskID)
	at := c.Now
	if in.Timestamp != nil && in.Timestamp.Before(c.Now) && in.Timestamp.After(subtask.Timestamp) { // a runner's clock may be far off
		at = *in.Timestamp
	}
	added := c.addCheckpoint(s, subtask, in.Ref, at)
	added.DiffID, subtask.HasCheckpoints = in.Diffs[OfCheckpoint], true
	c.emit(e, CheckpointAdded, Facts{CheckpointID: added.ID, SubtaskID: subtask.ID})

	candidates := []id.ID{subtask.DiffID, s.DiffID, in.Diffs[OfSubtask], in.Diffs[OfSession]}
	if !subtask.wasTakenOverFrom(e) {
		if in.Diffs[OfSubtask] != "" {
			subtask.DiffID, subtask.DiffError, subtask.IsDiffFinal = in.Diffs[OfSubtask], "", in.Last
		}
		if in.ChangesFiles && in.Last {
			c.noteWorkOf(s, e)
		}
		if in.Diffs[OfSession] != "" && subtask.Index >= s.DiffFrom {
			s.DiffID, s.DiffFrom = in.Diffs[OfSession], subtask.Index
			s.DiffLacksChildren = s.DiffLacksChildren && e.Finished() // A late report is from before they worked.
		}
	}
	c.releaseDiffs(s, candidates...)
	return added
}

func (c *Change) addCheckpoint(s *Session, subtask *Subtask, ref string, at time.Time) *Checkpoint {
	added := &Checkpoint{
		Row: c.newRow(id.Checkpoint, s.WorkspaceID), SessionID: s.ID, SubtaskID: subtask.ID, Index: s.CheckpointCount, Ref: ref, Timestamp: at,
	}
	s.CheckpointCount++
	c.insert(added)
	return added
}

// wasTakenOverFrom reports whether a retry has taken the subtask over from an execution, whose late reports then must not replace its diff.
func (s *Subtask) wasTakenOverFrom(e *Execution) bool { return e.Finished() && s.ExecutionID != e.ID }

// ReportNoDiff records why a subtask has no diff. Any diff that it had so far would mislead, and is dropped.
func (c *Change) ReportNoDiff(e *Execution, subtaskID id.ID, reason string) (*Subtask, error) {
	c.need(Subtasks.Key(subtaskID), SubtaskPrompts.Key(subtaskID))
	subtask, reason := get(c, Subtasks, subtaskID), cmp.Or(text.SanitizeBody(reason), "its bot gave no reason")
	if subtask.DiffError != reason && !subtask.wasTakenOverFrom(e) {
		if err := c.requireUnfinishedOrSecret(e); err != nil {
			return nil, err
		}
		if s := c.Session(e.SessionID); subtask.HasCheckpoints || e.Sandbox != nil { // The agent ran, and may have changed anything.
			c.noteWorkOf(s, e)
		}
		c.dropDiff(c.Session(e.SessionID), subtask, reason)
		c.emit(e, SubtaskUpdated, Facts{SubtaskID: subtask.ID})
	}
	return c.withPrompt(subtask), nil
}

func (c *Change) dropDiff(s *Session, subtask *Subtask, reason string) {
	c.releaseDiffs(s, subtask.DiffID)
	subtask.DiffID, subtask.DiffError, subtask.IsDiffFinal = "", reason, false
}

// releaseDiffs has diffs deleted, except for the session's own and any that a subtask or a checkpoint still names.
func (c *Change) releaseDiffs(s *Session, diffIDs ...id.ID) {
	for _, diffID := range diffIDs {
		if diffID != "" && diffID != s.DiffID {
			c.effects.ReplacedDiffs = append(c.effects.ReplacedDiffs, diffID)
		}
	}
}
