package task

import (
	"encoding/json"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/eventlog"
)

// The events that the engine writes. The schema describes each.
const (
	TaskCreated           eventlog.Type = "TaskCreated"
	TaskUpdated           eventlog.Type = "TaskUpdated"
	TaskDeleted           eventlog.Type = "TaskDeleted"
	TaskStatusChanged     eventlog.Type = "TaskStatusChanged"
	TaskFailed            eventlog.Type = "TaskFailed"
	ExecutionCreated      eventlog.Type = "ExecutionCreated"
	ExecutionDispatched   eventlog.Type = "ExecutionDispatched"
	ExecutionClaimed      eventlog.Type = "ExecutionClaimed"
	ExecutionFinished     eventlog.Type = "ExecutionFinished"
	RunSkipped            eventlog.Type = "RunSkipped"
	StepUpdated           eventlog.Type = "StepUpdated"
	TokenUsageUpdated     eventlog.Type = "TokenUsageUpdated"
	InterventionRequested eventlog.Type = "InterventionRequested"
	InterventionResolved  eventlog.Type = "InterventionResolved"
	InterventionExpired   eventlog.Type = "InterventionExpired"
	HostBlocked           eventlog.Type = "HostBlocked"
	DeliverableAdded      eventlog.Type = "DeliverableAdded"
	MessageAdded          eventlog.Type = "MessageAdded"
	SessionUpdated        eventlog.Type = "SessionUpdated"
	SessionDeleted        eventlog.Type = "SessionDeleted"
	PretaskQueueChanged   eventlog.Type = "PretaskQueueChanged"
	PretaskStarted        eventlog.Type = "PretaskStarted"
	PretaskCompleted      eventlog.Type = "PretaskCompleted"
	PretaskFailed         eventlog.Type = "PretaskFailed"
	PretaskQueueEmpty     eventlog.Type = "PretaskQueueEmpty"
	SubtaskStarted        eventlog.Type = "SubtaskStarted"
	SubtaskUpdated        eventlog.Type = "SubtaskUpdated"
	CheckpointAdded       eventlog.Type = "CheckpointAdded"
	DocumentUpdated       eventlog.Type = "DocumentUpdated"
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
func FactsOf(e *eventlog.Event) (facts Facts, err error) {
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
func (c *change) emit(eventType eventlog.Type, facts Facts) {
	c.events = append(c.events, c.runRecord(eventType, facts))
}

// emitForTask adds an event about the task alone.
func (c *change) emitForTask(eventType eventlog.Type, facts Facts) {
	c.events = append(c.events, c.taskRecord(eventType, facts))
}

// emitForSession adds an event about a session alone, which no execution's secret sees.
func (c *change) emitForSession(eventType eventlog.Type, session *Session, facts Facts) {
	record := c.record(session.WorkspaceID, eventType, facts)
	record.BotID, record.TaskID, record.SessionID = session.BotID, session.TaskID, session.ID
	c.events = append(c.events, record)
}

func (c *change) runRecord(eventType eventlog.Type, facts Facts) eventlog.Record {
	record := c.taskRecord(eventType, facts)
	if c.run != nil {
		record.BotID, record.SessionID, record.ExecutionID = c.run.BotID, c.run.SessionID, c.run.ID
	}
	return record
}

func (c *change) taskRecord(eventType eventlog.Type, facts Facts) eventlog.Record {
	record := c.record(c.task.WorkspaceID, eventType, facts)
	record.BotID, record.TaskID = c.task.BotID, c.task.ID
	return record
}

func (c *change) record(workspaceID id.ID, eventType eventlog.Type, facts Facts) eventlog.Record {
	return eventlog.Record{WorkspaceID: workspaceID, Type: eventType, At: c.Now, ActorID: c.caller.ActorID, Data: facts.encode()}
}
