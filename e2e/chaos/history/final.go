package history

import "time"

// Final is the state that the API showed after the faults had ended and the work had had time to finish. Its fields
// have the API's names.
type Final struct {
	Tasks    []*Task
	Sessions []*Session
	// Through is the cursor of the log's end, which was the same before and after the tasks and sessions were read.
	Through string
	// Log was read after the subscribers stopped, so it may continue past Through.
	Log []Event
}

// Ref names another record. Its ID is empty if there is none.
type Ref struct{ ID string }

// Nodes is a list that fits one page.
type Nodes[T any] struct{ Nodes []T }

// Task is a task with its executions, oldest first.
type Task struct {
	ID, Title, Status string
	Bot               Ref
	MaxAttempts       int
	NextRunAt         *time.Time
	QueuedRunAt       *time.Time
	Executions        []*Execution
}

// Execution is an execution with all that was reported on it.
type Execution struct {
	ID, Status, Trigger, Prompt, Summary string
	Attempt                              int
	Session, RetryOf, Pretask            Ref
	Error                                struct{ Code string }
	CreatedAt, StartedAt, CompletedAt    time.Time `json:",omitzero"`
	ScheduledFor                         time.Time `json:",omitzero"`
	Steps                                []struct{ Title string }
	Attachments                          []*File
	Messages                             Nodes[*Message]
	Interventions                        Nodes[*Question]
	Deliverables                         Nodes[*File]
}

// The statuses that the checker tells apart.
const (
	Completed = "COMPLETED"
	Failed    = "FAILED"
	Stopped   = "STOPPED"
	Resolved  = "RESOLVED"
)

// Message is an entry in an execution's channel.
type Message struct {
	ID, Kind, Body string
	Author         struct {
		Type string `json:"__typename"`
	}
	// Pretask is what a person's message became, if no agent read it.
	Pretask     Ref
	Attachments []*File
}

// Question is an intervention.
type Question struct {
	ID, Prompt, Status string
	Response           struct{ Message string }
}

// File is a deliverable or an attachment.
type File struct {
	ID, FileName string
	FileURL      string `json:",omitempty"`
	// Digest is the SHA-256 of the bytes downloaded from its URL.
	Digest string
}

// Session is a session with its pretasks.
type Session struct {
	ID                string
	Pretasks          []Pretask
	CompletedPretasks Nodes[Pretask]
}

// Pretask is a prompt in a queue.
type Pretask struct{ ID, Content string }

// Event is the part of an event that never changes.
type Event struct {
	Cursor         string `json:"cursor"`
	Type           string `json:"__typename"`
	TaskID         string `json:"taskId,omitempty"`
	ExecutionID    string `json:"executionId,omitempty"`
	SessionID      string `json:"sessionId,omitempty"`
	InterventionID string `json:"interventionId,omitempty"`
	PretaskID      string `json:"pretaskId,omitempty"`
	Status         string `json:"status,omitempty"`
	PreviousStatus string `json:"previousStatus,omitempty"`
	// These fields are set only for a RunSkipped.
	ScheduledFor string `json:"scheduledFor,omitempty"`
	Reason       string `json:"reason,omitempty"`
	At           string `json:"at,omitempty"`
}
