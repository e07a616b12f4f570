package model

import (
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/task"
)

// The schema's events. They differ only in which of Logged's fields the schema offers.
type (
	TaskCreated           struct{ *Logged }
	TaskUpdated           struct{ *Logged }
	TaskDeleted           struct{ *Logged }
	TaskStatusChanged     struct{ *Logged }
	TaskFailed            struct{ *Logged }
	ExecutionCreated      struct{ *Logged }
	ExecutionDispatched   struct{ *Logged }
	ExecutionClaimed      struct{ *Logged }
	ExecutionFinished     struct{ *Logged }
	StepUpdated           struct{ *Logged }
	TokenUsageUpdated     struct{ *Logged }
	InterventionRequested struct{ *Logged }
	InterventionResolved  struct{ *Logged }
	InterventionExpired   struct{ *Logged }
	DeliverableAdded      struct{ *Logged }
	MessageAdded          struct{ *Logged }
	SessionUpdated        struct{ *Logged }
	SessionDeleted        struct{ *Logged }
	DocumentUpdated       struct{ *Logged }
)

var eventTypes = map[event.Type]func(*Logged) Event{
	task.TaskCreated:           func(l *Logged) Event { return &TaskCreated{l} },
	task.TaskUpdated:           func(l *Logged) Event { return &TaskUpdated{l} },
	task.TaskDeleted:           func(l *Logged) Event { return &TaskDeleted{l} },
	task.TaskStatusChanged:     func(l *Logged) Event { return &TaskStatusChanged{l} },
	task.TaskFailed:            func(l *Logged) Event { return &TaskFailed{l} },
	task.ExecutionCreated:      func(l *Logged) Event { return &ExecutionCreated{l} },
	task.ExecutionDispatched:   func(l *Logged) Event { return &ExecutionDispatched{l} },
	task.ExecutionClaimed:      func(l *Logged) Event { return &ExecutionClaimed{l} },
	task.ExecutionFinished:     func(l *Logged) Event { return &ExecutionFinished{l} },
	task.StepUpdated:           func(l *Logged) Event { return &StepUpdated{l} },
	task.TokenUsageUpdated:     func(l *Logged) Event { return &TokenUsageUpdated{l} },
	task.InterventionRequested: func(l *Logged) Event { return &InterventionRequested{l} },
	task.InterventionResolved:  func(l *Logged) Event { return &InterventionResolved{l} },
	task.InterventionExpired:   func(l *Logged) Event { return &InterventionExpired{l} },
	task.DeliverableAdded:      func(l *Logged) Event { return &DeliverableAdded{l} },
	task.MessageAdded:          func(l *Logged) Event { return &MessageAdded{l} },
	task.SessionUpdated:        func(l *Logged) Event { return &SessionUpdated{l} },
	task.SessionDeleted:        func(l *Logged) Event { return &SessionDeleted{l} },
	task.DocumentUpdated:       func(l *Logged) Event { return &DocumentUpdated{l} },
}
