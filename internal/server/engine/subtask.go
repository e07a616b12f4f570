package engine

import (
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/record"
)

// Subtask is a prompt that reached the agent.
type Subtask struct {
	record.Row
	record.Listed
	SessionID id.ID
	// FirstAttemptID names the attempts that may work on it, and ExecutionID is the latest that did. Both are empty if it ran outside Errand.
	FirstAttemptID id.ID `bun:",nullzero"`
	ExecutionID    id.ID `bun:",nullzero"`
	Index          int
	// Prompt is empty in the State. See SubtaskPrompts.
	Prompt    string
	Timestamp time.Time
	Usage

	HasCheckpoints bool
	DiffID         id.ID `bun:",nullzero"`
	IsDiffFinal    bool
	// DiffError is its bot's reason for the lack of a diff.
	DiffError string `bun:"diff_fault,nullzero"`
	// ImportFingerprint is an importer's hash of its messages.
	ImportFingerprint string `bun:",nullzero"`
}

// IsInitial reports whether the subtask is its session's first.
func (s *Subtask) IsInitial() bool { return s.Index == 0 }

// NoDiffReason says why the subtask has no diff, and is nil if it has one.
func (s *Subtask) NoDiffReason() *string {
	switch {
	case s.DiffID != "":
		return nil
	case s.DiffError != "":
		return &s.DiffError
	case s.ExecutionID == "":
		return new("it ran outside Errand, and no diff has come for it")
	case s.HasCheckpoints:
		return new("its bot has reported none yet; the agent is still at work, or its runner has not been heard from")
	}
	return new("its bot has reported no snapshots of the files")
}

// withPrompt returns a copy of a subtask for a caller to read. It is nil for nil.
func (c *Change) withPrompt(subtask *Subtask) *Subtask {
	if subtask == nil {
		return nil
	}
	whole := *subtask
	if whole.Prompt == "" {
		whole.Prompt = read(c, SubtaskPrompts, subtask.ID)
	}
	return &whole
}

// startSubtask records that a prompt has reached an execution's agent.
func (c *Change) startSubtask(e *Execution, prompt string) {
	subtask := c.addSubtask(c.Session(e.SessionID), &Subtask{FirstAttemptID: e.FirstAttemptID, ExecutionID: e.ID, Prompt: prompt, Timestamp: c.Now})
	e.SubtaskID = subtask.ID
	c.emit(e, SubtaskStarted, Facts{SubtaskID: subtask.ID})
}

// startOutsideSubtask records a prompt that an agent got without an execution.
func (c *Change) startOutsideSubtask(s *Session, prompt string, at *time.Time) *Subtask {
	subtask := c.addSubtask(s, &Subtask{Prompt: prompt, Timestamp: c.timeOrNow(at)})
	c.emitForSession(s, SubtaskStarted, Facts{SubtaskID: subtask.ID})
	return subtask
}

func (c *Change) addSubtask(s *Session, subtask *Subtask) *Subtask {
	subtask.Row, subtask.SessionID, subtask.Index = c.newRow(id.Subtask, s.WorkspaceID), s.ID, s.SubtaskCount
	s.SubtaskCount++
	c.insert(subtask)
	return subtask
}
