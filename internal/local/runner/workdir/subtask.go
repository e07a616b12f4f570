package workdir

import (
	"slices"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/outbox"
	"github.com/errand/errand/internal/local/shadowgit"
)

// Subtask is one prompt of an execution, with its snapshots so far.
type Subtask struct {
	// ID is empty while the prompt's message is being acknowledged. MessageID is empty for the execution's own prompt.
	ID        string `json:"id"`
	MessageID string `json:"messageId,omitempty"`
	Prompt    string `json:"prompt"`

	// These are the session's first snapshot, and the subtask's first and latest. First is empty if the subtask has no diff.
	SessionFirst string `json:"sessionFirst,omitempty"`
	First        string `json:"first,omitempty"`
	Latest       string `json:"latest,omitempty"`
	// Earlier is its work before First. A new span starts when somebody else changes lines that the agent had changed.
	Earlier []shadowgit.Span `json:"earlier,omitempty"`
	// Idle is whether the agent has been unable to write since Latest.
	Idle bool `json:"idle,omitempty"`
	// Continued is whether an earlier attempt began the subtask.
	Continued bool `json:"continued,omitempty"`

	// Position is what the project's repository had checked out at Latest.
	Position shadowgit.Position `json:"position,omitzero"`
	repositoryStart
}

// repositoryStart is the state of the project's repository when an attempt at a subtask began.
type repositoryStart struct {
	StartCommit string   `json:"startCommit,omitempty"`
	Branches    []string `json:"branches,omitempty"`
	// ReflogStart is the number of entries in HEAD's reflog.
	ReflogStart int `json:"reflogStart,omitempty"`
	// Stashes has the commit of each entry in git's stash.
	Stashes []string `json:"stashes,omitempty"`
	// HadConflicts is whether there were unmerged paths before the first attempt at the execution's first prompt.
	HadConflicts bool `json:"hadConflicts,omitempty"`
}

// spansTo returns all of the subtask's work, if it ends at the given snapshot.
func (s *Subtask) spansTo(ref string) []shadowgit.Span {
	return append(slices.Clone(s.Earlier), shadowgit.Span{From: s.First, To: ref})
}

func (s *Subtask) checkpointAt(ref string) *outbox.Checkpoint {
	return &outbox.Checkpoint{
		SubtaskID: s.ID, Key: client.NewKey(), At: time.Now(), Ref: ref,
		Previous: s.Latest, SubtaskFirst: s.First, SessionFirst: s.SessionFirst, Earlier: s.Earlier,
	}
}
