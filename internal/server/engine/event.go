package engine

import (
	"time"

	"github.com/errand/errand/internal/base/id"
)

// The types of event. The schema describes each.
const (
	TaskCreated           = "TaskCreated"
	TaskUpdated           = "TaskUpdated"
	TaskDeleted           = "TaskDeleted"
	TaskStatusChanged     = "TaskStatusChanged"
	TaskFailed            = "TaskFailed"
	ExecutionCreated      = "ExecutionCreated"
	ExecutionDispatched   = "ExecutionDispatched"
	ExecutionClaimed      = "ExecutionClaimed"
	ExecutionFinished     = "ExecutionFinished"
	RunSkipped            = "RunSkipped"
	StepUpdated           = "StepUpdated"
	TokenUsageUpdated     = "TokenUsageUpdated"
	InterventionRequested = "InterventionRequested"
	InterventionResolved  = "InterventionResolved"
	InterventionExpired   = "InterventionExpired"
	CheckUpdated          = "CheckUpdated"
	ChecksFailed          = "ChecksFailed"
	ExecutionStalled      = "ExecutionStalled"
	BotHeld               = "BotHeld"
	QueueHeld             = "QueueHeld"
	HostBlocked           = "HostBlocked"
	DeliverableAdded      = "DeliverableAdded"
	MessageAdded          = "MessageAdded"
	SessionUpdated        = "SessionUpdated"
	SessionDeleted        = "SessionDeleted"
	PretaskQueueChanged   = "PretaskQueueChanged"
	PretaskStarted        = "PretaskStarted"
	PretaskCompleted      = "PretaskCompleted"
	PretaskFailed         = "PretaskFailed"
	PretaskQueueEmpty     = "PretaskQueueEmpty"
	SubtaskStarted        = "SubtaskStarted"
	SubtaskUpdated        = "SubtaskUpdated"
	CheckpointAdded       = "CheckpointAdded"
	ReviewClosed          = "ReviewClosed"
	BranchUpdated         = "BranchUpdated"
	PullRequestUpdated    = "PullRequestUpdated"
	CommentsChanged       = "CommentsChanged"
	FileRequested         = "FileRequested"
	DocumentUpdated       = "DocumentUpdated"
)

// Event is something that happened. The ids are empty where they do not apply, and an execution's secret sees only the events that have its id.
type Event struct {
	Type                                  string
	WorkspaceID, ActorID                  id.ID
	BotID, TaskID, SessionID, ExecutionID id.ID
	Project                               string
	Facts                                 Facts
}

// Facts are what an event records beyond its ids, as they were when it happened. Each
// type of event fills its own few. They are stored, so a JSON name never changes.
type Facts struct {
	Status         Status             `json:"status,omitempty"`
	PreviousStatus Status             `json:"previousStatus,omitempty"`
	Error          *Failure           `json:"error,omitempty"`
	WillRetry      bool               `json:"willRetry,omitempty"`
	ScheduledFor   time.Time          `json:"scheduledFor,omitzero"`
	Reason         string             `json:"reason,omitempty"`
	Steps          []*Step            `json:"steps,omitempty"`
	TokenUsage     int64              `json:"tokenUsage,omitempty"`
	StepTokenUsage *int64             `json:"stepTokenUsage,omitempty"`
	InterventionID id.ID              `json:"interventionId,omitempty"`
	Response       *Response          `json:"response,omitempty"`
	CheckName      string             `json:"checkName,omitempty"`
	CheckStatus    CheckStatus        `json:"checkStatus,omitempty"`
	Next           CheckFailureAction `json:"next,omitempty"`
	HoldReason     HoldReason         `json:"holdReason,omitempty"`
	Review         ReviewStatus       `json:"review,omitempty"`
	Description    string             `json:"description,omitempty"`
	Until          time.Time          `json:"until,omitzero"`
	Host           string             `json:"host,omitempty"`
	DeliverableID  id.ID              `json:"deliverableId,omitempty"`
	MessageID      id.ID              `json:"messageId,omitempty"`
	PretaskID      id.ID              `json:"pretaskId,omitempty"`
	Content        string             `json:"content,omitempty"`
	OrderIndex     int                `json:"orderIndex,omitempty"`
	SubtaskID      id.ID              `json:"subtaskId,omitempty"`
	CheckpointID   id.ID              `json:"checkpointId,omitempty"`
	DocumentID     id.ID              `json:"documentId,omitempty"`
	Version        int                `json:"version,omitempty"`
	Action         string             `json:"action,omitempty"`
	SubjectID      id.ID              `json:"subjectId,omitempty"`
}

// emit adds an event about an execution.
func (c *Change) emit(e *Execution, eventType string, facts Facts) {
	c.effects.Events = append(c.effects.Events, c.executionEvent(e, eventType, facts))
}

// emitAsServer is emit for what the server decided, whoever's call led to it.
func (c *Change) emitAsServer(e *Execution, eventType string, facts Facts) {
	event := c.executionEvent(e, eventType, facts)
	event.ActorID = ""
	c.effects.Events = append(c.effects.Events, event)
}

// emitForTask adds an event about the task alone.
func (c *Change) emitForTask(eventType string, facts Facts) {
	t := c.task
	c.effects.Events = append(c.effects.Events, Event{
		Type: eventType, WorkspaceID: t.WorkspaceID, ActorID: c.Actor.ID, BotID: t.BotID, TaskID: t.ID, Project: t.WorkProject(), Facts: facts,
	})
}

// emitForSession adds an event about a session alone.
func (c *Change) emitForSession(s *Session, eventType string, facts Facts) {
	c.effects.Events = append(c.effects.Events, Event{
		Type: eventType, WorkspaceID: s.WorkspaceID, ActorID: c.Actor.ID, BotID: s.BotID, TaskID: s.TaskID, SessionID: s.ID,
		Project: s.Project, Facts: facts,
	})
}

func (c *Change) executionEvent(e *Execution, eventType string, facts Facts) Event {
	return Event{
		Type: eventType, WorkspaceID: e.WorkspaceID, ActorID: c.Actor.ID,
		BotID: e.BotID, TaskID: e.TaskID, SessionID: e.SessionID, ExecutionID: e.ID, Project: e.Project, Facts: facts,
	}
}
