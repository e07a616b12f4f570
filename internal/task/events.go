package task

import (
	"encoding/json"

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
	StepUpdated           event.Type = "StepUpdated"
	TokenUsageUpdated     event.Type = "TokenUsageUpdated"
	InterventionRequested event.Type = "InterventionRequested"
	InterventionResolved  event.Type = "InterventionResolved"
	InterventionExpired   event.Type = "InterventionExpired"
	DeliverableAdded      event.Type = "DeliverableAdded"
	MessageAdded          event.Type = "MessageAdded"
	SessionUpdated        event.Type = "SessionUpdated"
	SessionDeleted        event.Type = "SessionDeleted"
	DocumentUpdated       event.Type = "DocumentUpdated"
)

// Facts are what an event records beyond its ids, as they were when it happened. Each
// type of event fills its own few. They are stored, so a JSON name never changes.
type Facts struct {
	Status         Status    `json:"status,omitempty"`
	PreviousStatus Status    `json:"previousStatus,omitempty"`
	Error          *Failure  `json:"error,omitempty"`
	Steps          []*Step   `json:"steps,omitempty"`
	TokenUsage     int64     `json:"tokenUsage,omitempty"`
	StepTokenUsage *int64    `json:"stepTokenUsage,omitempty"`
	InterventionID id.ID     `json:"interventionId,omitempty"`
	Response       *Response `json:"response,omitempty"`
	DeliverableID  id.ID     `json:"deliverableId,omitempty"`
	MessageID      id.ID     `json:"messageId,omitempty"`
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
		panic(err) // they hold only text, integers and the server's own times
	}
	return text.JSON(encoded)
}

// emit adds an event about the change's task and its execution, if it has one.
func (c *change) emit(eventType event.Type, facts Facts) {
	record := c.record(eventType, facts)
	if c.run != nil {
		record.BotID, record.SessionID, record.ExecutionID = c.run.BotID, c.run.SessionID, c.run.ID
	}
	c.events = append(c.events, record)
}

// emitForTask adds an event about the task alone.
func (c *change) emitForTask(eventType event.Type, facts Facts) {
	c.events = append(c.events, c.record(eventType, facts))
}

// emitForSession adds an event about one of the task's sessions.
func (c *change) emitForSession(eventType event.Type, session *Session) {
	record := c.record(eventType, Facts{})
	record.BotID, record.SessionID = session.BotID, session.ID
	c.events = append(c.events, record)
}

func (c *change) record(eventType event.Type, facts Facts) event.Record {
	return event.Record{
		WorkspaceID: c.task.WorkspaceID, Type: eventType, At: c.Now, ActorID: c.caller.ActorID,
		BotID: c.task.BotID, TaskID: c.task.ID, Data: facts.encode(),
	}
}
