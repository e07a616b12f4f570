package engine

import (
	"time"

	"github.com/errand/errand/internal/base/id"
)

// Effects are all that a change does. They are committed together or not at all.
type Effects struct {
	Writes []Write
	Events []Event
	// CancelJobs are removed first, and then SetJobs are written in order, each in place of any with its kind and subject.
	CancelJobs, SetJobs []Job
	// Calls are for webhook bots. RecheckCalls names executions whose first waiting call may no longer be needed.
	Calls        []Call
	RecheckCalls []id.ID

	Documents []NewDocument
	Keys      []KeyResult
	// Usage is what executions have newly reported, for daily caps to count.
	Usage []UsageEntry
	// AllowRules are permission rules that an answer asked to save.
	AllowRules []AllowRule
	// ReplacedDiffs are to be deleted, unless a subtask or a checkpoint still names them.
	ReplacedDiffs []id.ID
	// TruncateMessages are messages to delete, each with all that follow it in its subtask.
	TruncateMessages []*Message
}

// addCreation adds the effects of creating and starting another task.
func (e *Effects) addCreation(other *Effects) {
	e.Writes, e.Events, e.Documents = append(e.Writes, other.Writes...), append(e.Events, other.Events...), append(e.Documents, other.Documents...)
	e.SetJobs = append(e.SetJobs, other.SetJobs...)
}

// Write is a record that was inserted (Before is nil), deleted (After is nil) or updated. Both are pointers to the same struct type.
// Deleting a record also deletes all that belongs to it.
type Write struct{ Before, After any }

// UsageEntry is a change in an execution's usage. Its tokens are negative if the first totals are less than the steps' sum, which they replace.
type UsageEntry struct {
	Execution *Execution
	Spend
}

// NewDocument is the first version of a new task's instructions.
type NewDocument struct {
	ID, TaskID, WorkspaceID, AuthorID id.ID
	Instructions
}

// JobKind names a job's handler. Kinds are stored, so a name never changes.
type JobKind string

// The kinds of job that rules set. The subject of each is an execution, unless it says otherwise.
const (
	DispatchJob       JobKind = "dispatch"
	TimeoutJob        JobKind = "timeout"
	LeaseJob          JobKind = "lease"
	UnclaimedJob      JobKind = "unclaimed"
	CapResetJob       JobKind = "cap-reset"
	CapRaisedJob      JobKind = "cap-raised"      // a bot or a workspace
	OccurrenceJob     JobKind = "slot"            // a task
	DependentsJob     JobKind = "dependents"      // a task
	StopChildJob      JobKind = "stop-child"      // a task
	OfferJob          JobKind = "offer"           // a webhook bot
	ExpireQuestionJob JobKind = "expire-question" // a question
	DiscardBlobJob    JobKind = "discard-blob"    // a blob
)

// Job is work for the server to do at a time. A subject has at most one job of each kind.
type Job struct {
	Kind    JobKind
	Subject id.ID
	DueAt   time.Time
}

func (c *Change) setJob(kind JobKind, subject id.ID, dueAt time.Time) {
	c.effects.SetJobs = append(c.effects.SetJobs, Job{Kind: kind, Subject: subject, DueAt: dueAt})
}

func (c *Change) cancelJob(kind JobKind, subject id.ID) {
	c.effects.CancelJobs = append(c.effects.CancelJobs, Job{Kind: kind, Subject: subject})
}
