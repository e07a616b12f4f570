package model

import (
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/task"
)

type (
	ofTask    struct{ *Logged }
	ofSession struct{ *Logged }
)

func (ofTask) isTaskEvent()       {}
func (ofSession) isSessionEvent() {}

// These are the schema's events. They differ only in which of Logged's fields the schema offers.
//
//nolint:revive // the schema describes each
type (
	TaskCreated           struct{ ofTask }
	TaskUpdated           struct{ ofTask }
	TaskDeleted           struct{ ofTask }
	TaskStatusChanged     struct{ ofTask }
	TaskFailed            struct{ ofTask }
	ExecutionCreated      struct{ ofTask }
	ExecutionDispatched   struct{ ofTask }
	ExecutionClaimed      struct{ ofTask }
	ExecutionFinished     struct{ ofTask }
	RunSkipped            struct{ ofTask }
	StepUpdated           struct{ ofTask }
	TokenUsageUpdated     struct{ ofTask }
	InterventionRequested struct{ ofTask }
	InterventionResolved  struct{ ofTask }
	InterventionExpired   struct{ ofTask }
	HostBlocked           struct{ ofTask }
	DeliverableAdded      struct{ ofTask }
	MessageAdded          struct{ ofTask }
	SessionUpdated        struct{ ofSession }
	SessionDeleted        struct{ ofSession }
	PretaskQueueChanged   struct{ ofSession }
	PretaskStarted        struct{ ofSession }
	PretaskCompleted      struct{ ofSession }
	PretaskFailed         struct{ ofSession }
	PretaskQueueEmpty     struct{ ofSession }
	SubtaskStarted        struct{ ofSession }
	SubtaskUpdated        struct{ ofSession }
	CheckpointAdded       struct{ ofSession }
	DocumentUpdated       struct{ *Logged }
)

var eventTypes = map[eventlog.Type]func(*Logged) Event{
	task.TaskCreated:           func(l *Logged) Event { return &TaskCreated{ofTask{l}} },
	task.TaskUpdated:           func(l *Logged) Event { return &TaskUpdated{ofTask{l}} },
	task.TaskDeleted:           func(l *Logged) Event { return &TaskDeleted{ofTask{l}} },
	task.TaskStatusChanged:     func(l *Logged) Event { return &TaskStatusChanged{ofTask{l}} },
	task.TaskFailed:            func(l *Logged) Event { return &TaskFailed{ofTask{l}} },
	task.ExecutionCreated:      func(l *Logged) Event { return &ExecutionCreated{ofTask{l}} },
	task.ExecutionDispatched:   func(l *Logged) Event { return &ExecutionDispatched{ofTask{l}} },
	task.ExecutionClaimed:      func(l *Logged) Event { return &ExecutionClaimed{ofTask{l}} },
	task.ExecutionFinished:     func(l *Logged) Event { return &ExecutionFinished{ofTask{l}} },
	task.RunSkipped:            func(l *Logged) Event { return &RunSkipped{ofTask{l}} },
	task.StepUpdated:           func(l *Logged) Event { return &StepUpdated{ofTask{l}} },
	task.TokenUsageUpdated:     func(l *Logged) Event { return &TokenUsageUpdated{ofTask{l}} },
	task.InterventionRequested: func(l *Logged) Event { return &InterventionRequested{ofTask{l}} },
	task.InterventionResolved:  func(l *Logged) Event { return &InterventionResolved{ofTask{l}} },
	task.InterventionExpired:   func(l *Logged) Event { return &InterventionExpired{ofTask{l}} },
	task.HostBlocked:           func(l *Logged) Event { return &HostBlocked{ofTask{l}} },
	task.DeliverableAdded:      func(l *Logged) Event { return &DeliverableAdded{ofTask{l}} },
	task.MessageAdded:          func(l *Logged) Event { return &MessageAdded{ofTask{l}} },
	task.SessionUpdated:        func(l *Logged) Event { return &SessionUpdated{ofSession{l}} },
	task.SessionDeleted:        func(l *Logged) Event { return &SessionDeleted{ofSession{l}} },
	task.PretaskQueueChanged:   func(l *Logged) Event { return &PretaskQueueChanged{ofSession{l}} },
	task.PretaskStarted:        func(l *Logged) Event { return &PretaskStarted{ofSession{l}} },
	task.PretaskCompleted:      func(l *Logged) Event { return &PretaskCompleted{ofSession{l}} },
	task.PretaskFailed:         func(l *Logged) Event { return &PretaskFailed{ofSession{l}} },
	task.PretaskQueueEmpty:     func(l *Logged) Event { return &PretaskQueueEmpty{ofSession{l}} },
	task.SubtaskStarted:        func(l *Logged) Event { return &SubtaskStarted{ofSession{l}} },
	task.SubtaskUpdated:        func(l *Logged) Event { return &SubtaskUpdated{ofSession{l}} },
	task.CheckpointAdded:       func(l *Logged) Event { return &CheckpointAdded{ofSession{l}} },
	task.DocumentUpdated:       func(l *Logged) Event { return &DocumentUpdated{l} },
}
