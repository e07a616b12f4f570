package task

import (
	"encoding/json"
	"time"

	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/text"
)

// The events that the engine writes. The schema describes each.
const (
	TaskCreated           event.Type = "TaskCreated"
	TaskUpdated           event.Type = "TaskUpdated"
	TaskDeleted           event.Type = "TaskDeleted"
	TaskStatusChanged     event.Type = "TaskStatusChanged"
	TaskFailed            event.Type = "TaskFailed"
	ExecutionCreated      event.Type = "ExecutionCreated"
	ExecutionDispatched   event.Type = "ExecutionDispatched"
	ExecutionClaimed      event.Type = "ExecutionClaimed"
	ExecutionFinished     event.Type = "ExecutionFinished"
	RunSkipped            event.Type = "RunSkipped"
	StepUpdated           event.Type = "StepUpdated"
	TokenUsageUpdated     event.Type = "TokenUsageUpdated"
	InterventionRequested event.Type = "InterventionRequested"
	InterventionResolved  event.Type = "InterventionResolved"
	InterventionExpired   event.Type = "InterventionExpired"
	HostBlocked           event.Type = "HostBlocked"
	DeliverableAdded      event.Type = "DeliverableAdded"
	MessageAdded          event.Type = "MessageAdded"
	SessionUpdated        event.Type = "SessionUpdated"
	SessionDeleted        event.Type = "SessionDeleted"
	PretaskQueueChanged   event.Type = "PretaskQueueChanged"
	PretaskStarted        event.Type = "PretaskStarted"
	PretaskCompleted      event.Type = "PretaskCompleted"
	PretaskFailed         event.Type = "PretaskFailed"
	PretaskQueueEmpty     event.Type = "PretaskQueueEmpty"
	SubtaskStarted        event.Type = "SubtaskStarted"
	SubtaskUpdated        event.Type = "SubtaskUpdated"
	CheckpointAdded       event.Type = "CheckpointAdded"
	DocumentUpdated       event.Type = "DocumentUpdated"
)

// Facts are what an event records beyond its ids, as they were when it happened. Each
// type of event fills its own few. They are stored, so a JSON name never changes.
type Facts struct {
	Status         Status    `json:"status,omitempty"`
	PreviousStatus Status    `json:"previousStatus,omitempty"`
	Error          *Failure  `json:"error,omitempty"`
	WillRetry      bool      `json:"willRetry,omitempty"`
	ScheduledFor   time.Time `json:"scheduledFor,omitzero"`
	Reason         string    `json:"reason,omitempty"`
	Steps          []*Step   `json:"steps,omitempty"`
	TokenUsage     int64     `json:"tokenUsage,omitempty"`
	StepTokenUsage *int64    `json:"stepTokenUsage,omitempty"`
	InterventionID id.ID     `json:"interventionId,omitempty"`
	Response       *Response `json:"response,omitempty"`
	Host           string    `json:"host,omitempty"`
	DeliverableID  id.ID     `json:"deliverableId,omitempty"`
	MessageID      id.ID     `json:"messageId,omitempty"`
	PretaskID      id.ID     `json:"pretaskId,omitempty"`
	Content        string    `json:"content,omitempty"`
	OrderIndex     int       `json:"orderIndex,omitempty"`
	SubtaskID      id.ID     `json:"subtaskId,omitempty"`
	CheckpointID   id.ID     `json:"checkpointId,omitempty"`
	DocumentID     id.ID     `json:"documentId,omitempty"`
	Version        int       `json:"version,omitempty"`
}

// FactsOf reads an event's facts.
func FactsOf(e *event.Event) (facts Facts, err error) {
	err = json.Unmarshal([]byte(e.Data), &facts)
	return facts, err
}

func (f Facts) encode() text.JSON {
	encoded, err := json.Marshal(f)
	if err != nil {
		panic(err) // they hold only text, integers and times of the years 1 to 9999
	}
	return text.JSON(encoded)
}

// emit adds an event about the change's task and its execution, if it has one.
func (c *change) emit(eventType event.Type, facts Facts) {
	c.events = append(c.events, c.runRecord(eventType, facts))
}

// emitForTask adds an event about the task alone.
func (c *change) emitForTask(eventType event.Type, facts Facts) {
	c.events = append(c.events, c.taskRecord(eventType, facts))
}

// emitForSession adds an event about a session alone, which no execution's secret sees.
func (c *change) emitForSession(eventType event.Type, session *Session, facts Facts) {
	record := c.record(session.WorkspaceID, eventType, facts)
	record.BotID, record.TaskID, record.SessionID = session.BotID, session.TaskID, session.ID
	c.events = append(c.events, record)
}

func (c *change) runRecord(eventType event.Type, facts Facts) event.Record {
	record := c.taskRecord(eventType, facts)
	if c.run != nil {
		record.BotID, record.SessionID, record.ExecutionID = c.run.BotID, c.run.SessionID, c.run.ID
	}
	return record
}

func (c *change) taskRecord(eventType event.Type, facts Facts) event.Record {
	record := c.record(c.task.WorkspaceID, eventType, facts)
	record.BotID, record.TaskID = c.task.BotID, c.task.ID
	return record
}

func (c *change) record(workspaceID id.ID, eventType event.Type, facts Facts) event.Record {
	return event.Record{WorkspaceID: workspaceID, Type: eventType, At: c.Now, ActorID: c.caller.ActorID, Data: facts.encode()}
}
