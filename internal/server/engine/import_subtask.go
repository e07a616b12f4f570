package engine

import (
	"reflect"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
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

func (in ImportedSubtask) check(s *Session) error {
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
	return fault.Range("index", in.Index, 0, s.SubtaskCount)
}

// ImportSubtask adds or updates a prompt that ran outside Errand.
func (c *Change) ImportSubtask(s *Session, in ImportedSubtask) (*Subtask, error) {
	if err := in.check(s); err != nil {
		return nil, err
	}
	subtask, isNew, err := c.findOrAddSubtask(s, in)
	if err != nil {
		return nil, err
	}
	before := *subtask
	if in.Usage != nil {
		subtask.Usage = *in.Usage
	}
	if in.Checkpoints != nil {
		c.syncCheckpoints(s, subtask, in.Checkpoints)
	}
	if in.NoDiffReason != "" {
		c.dropDiff(s, subtask, text.SanitizeBody(in.NoDiffReason))
	}
	if !isNew && !reflect.DeepEqual(before, *subtask) {
		c.emitForSession(s, SubtaskUpdated, Facts{SubtaskID: subtask.ID})
	}
	return c.withPrompt(subtask), nil
}

// findOrAddSubtask returns the subtask at the index if it is the same prompt. Otherwise the
// conversation has grown or has branched there, and the new prompt replaces all from the index on.
func (c *Change) findOrAddSubtask(s *Session, in ImportedSubtask) (subtask *Subtask, isNew bool, err error) {
	prompt := text.SanitizeBody(in.Prompt)
	if in.Index < s.SubtaskCount {
		stored := track(c, read(c, SubtaskAt, SubtaskIndex{SessionID: s.ID, Index: in.Index}))
		if read(c, SubtaskPrompts, stored.ID) == prompt && (in.Timestamp == nil || in.Timestamp.Equal(stored.Timestamp)) {
			return stored, false, stored.requireRanOutside("index")
		}
	}
	if err := s.requireImportable(); err != nil {
		return nil, false, err
	}
	c.deleteSubtasksFrom(s, in.Index)
	return c.startOutsideSubtask(s, prompt, in.Timestamp), true, nil
}

// requireRanOutside keeps people from writing what only an execution's bot may report.
func (s *Subtask) requireRanOutside(field string) error {
	if s.ExecutionID != "" {
		return fault.New(fault.CodeConflict, field, "%s ran in Errand, and only its bot reports on it", s.ID)
	}
	return nil
}

// deleteSubtasksFrom shortens an imported session whose conversation was rolled back.
func (c *Change) deleteSubtasksFrom(s *Session, index int) {
	if index >= s.SubtaskCount {
		return
	}
	from := SubtaskIndex{SessionID: s.ID, Index: index}
	c.deleteCheckpointsFrom(s, from, nil)
	for _, subtask := range trackAll(c, read(c, SubtasksFrom, from)) {
		c.remove(subtask)
		c.releaseDiffs(s, subtask.DiffID)
	}
	c.dropSessionDiff(s)
	s.SubtaskCount = index
	c.emitForSession(s, SessionUpdated, Facts{})
}

// syncCheckpoints keeps a subtask's checkpoints for as far as they match the wanted ones, and replaces the rest.
func (c *Change) syncCheckpoints(s *Session, subtask *Subtask, wanted []*ImportedCheckpoint) {
	stored, same := read(c, SubtaskCheckpoints, subtask.ID), 0
	for same < min(len(stored), len(wanted)) && stored[same].Ref == wanted[same].Ref {
		same++
	}
	if same == len(stored) && same == len(wanted) {
		return
	}
	// A session's checkpoints share one numbering, so the importer has to add those of later subtasks again after these.
	c.deleteCheckpointsFrom(s, SubtaskIndex{SessionID: s.ID, Index: subtask.Index}, stored[:same])
	subtask.HasCheckpoints = len(wanted) > 0
	for _, w := range wanted[same:] {
		added := c.addCheckpoint(s, subtask, w.Ref, c.timeOrNow(w.Timestamp))
		c.emitForSession(s, CheckpointAdded, Facts{CheckpointID: added.ID, SubtaskID: subtask.ID})
	}
}

// deleteCheckpointsFrom deletes the checkpoints of the outside subtasks from an index on, except
// for some leading ones of the first. The session's diff may end at a deleted one, so it is dropped too.
func (c *Change) deleteCheckpointsFrom(s *Session, from SubtaskIndex, kept []*Checkpoint) {
	isKept, count, deleted := map[id.ID]bool{}, 0, false
	for _, checkpoint := range kept {
		isKept[checkpoint.ID], count = true, checkpoint.Index+1
	}
	for _, checkpoint := range trackAll(c, read(c, OutsideCheckpointsFrom, from)) {
		if !isKept[checkpoint.ID] {
			deleted = true
			c.remove(checkpoint)
			c.releaseDiffs(s, checkpoint.DiffID)
		}
	}
	if deleted {
		s.CheckpointCount = max(count, read(c, CheckpointCountWithout, from))
		c.dropSessionDiff(s)
	}
}

func (c *Change) dropSessionDiff(s *Session) {
	dropped := s.DiffID
	s.DiffID = ""
	c.releaseDiffs(s, dropped)
}
