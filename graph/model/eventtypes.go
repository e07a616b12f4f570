package model

import (
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/eventlog"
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
	CheckUpdated          struct{ ofTask }
	ChecksFailed          struct{ ofTask }
	ExecutionStalled      struct{ ofTask }
	BotHeld               struct{ ofTask }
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
	QueueHeld             struct{ ofSession }
	SubtaskStarted        struct{ ofSession }
	SubtaskUpdated        struct{ ofSession }
	CheckpointAdded       struct{ ofSession }
	ReviewClosed          struct{ ofSession }
	BranchUpdated         struct{ ofSession }
	PullRequestUpdated    struct{ ofSession }
	CommentsChanged       struct{ ofSession }
	FileRequested         struct{ ofSession }
	DocumentUpdated       struct{ *Logged }
	AuditEntryAdded       struct{ *Logged }
)

var eventTypes = map[eventlog.Type]func(*Logged) Event{
	engine.TaskCreated:           func(l *Logged) Event { return &TaskCreated{ofTask{l}} },
	engine.TaskUpdated:           func(l *Logged) Event { return &TaskUpdated{ofTask{l}} },
	engine.TaskDeleted:           func(l *Logged) Event { return &TaskDeleted{ofTask{l}} },
	engine.TaskStatusChanged:     func(l *Logged) Event { return &TaskStatusChanged{ofTask{l}} },
	engine.TaskFailed:            func(l *Logged) Event { return &TaskFailed{ofTask{l}} },
	engine.ExecutionCreated:      func(l *Logged) Event { return &ExecutionCreated{ofTask{l}} },
	engine.ExecutionDispatched:   func(l *Logged) Event { return &ExecutionDispatched{ofTask{l}} },
	engine.ExecutionClaimed:      func(l *Logged) Event { return &ExecutionClaimed{ofTask{l}} },
	engine.ExecutionFinished:     func(l *Logged) Event { return &ExecutionFinished{ofTask{l}} },
	engine.RunSkipped:            func(l *Logged) Event { return &RunSkipped{ofTask{l}} },
	engine.StepUpdated:           func(l *Logged) Event { return &StepUpdated{ofTask{l}} },
	engine.TokenUsageUpdated:     func(l *Logged) Event { return &TokenUsageUpdated{ofTask{l}} },
	engine.InterventionRequested: func(l *Logged) Event { return &InterventionRequested{ofTask{l}} },
	engine.InterventionResolved:  func(l *Logged) Event { return &InterventionResolved{ofTask{l}} },
	engine.InterventionExpired:   func(l *Logged) Event { return &InterventionExpired{ofTask{l}} },
	engine.CheckUpdated:          func(l *Logged) Event { return &CheckUpdated{ofTask{l}} },
	engine.ChecksFailed:          func(l *Logged) Event { return &ChecksFailed{ofTask{l}} },
	engine.ExecutionStalled:      func(l *Logged) Event { return &ExecutionStalled{ofTask{l}} },
	engine.BotHeld:               func(l *Logged) Event { return &BotHeld{ofTask{l}} },
	engine.HostBlocked:           func(l *Logged) Event { return &HostBlocked{ofTask{l}} },
	engine.DeliverableAdded:      func(l *Logged) Event { return &DeliverableAdded{ofTask{l}} },
	engine.MessageAdded:          func(l *Logged) Event { return &MessageAdded{ofTask{l}} },
	engine.SessionUpdated:        func(l *Logged) Event { return &SessionUpdated{ofSession{l}} },
	engine.SessionDeleted:        func(l *Logged) Event { return &SessionDeleted{ofSession{l}} },
	engine.PretaskQueueChanged:   func(l *Logged) Event { return &PretaskQueueChanged{ofSession{l}} },
	engine.PretaskStarted:        func(l *Logged) Event { return &PretaskStarted{ofSession{l}} },
	engine.PretaskCompleted:      func(l *Logged) Event { return &PretaskCompleted{ofSession{l}} },
	engine.PretaskFailed:         func(l *Logged) Event { return &PretaskFailed{ofSession{l}} },
	engine.PretaskQueueEmpty:     func(l *Logged) Event { return &PretaskQueueEmpty{ofSession{l}} },
	engine.QueueHeld:             func(l *Logged) Event { return &QueueHeld{ofSession{l}} },
	engine.SubtaskStarted:        func(l *Logged) Event { return &SubtaskStarted{ofSession{l}} },
	engine.SubtaskUpdated:        func(l *Logged) Event { return &SubtaskUpdated{ofSession{l}} },
	engine.CheckpointAdded:       func(l *Logged) Event { return &CheckpointAdded{ofSession{l}} },
	engine.ReviewClosed:          func(l *Logged) Event { return &ReviewClosed{ofSession{l}} },
	engine.BranchUpdated:         func(l *Logged) Event { return &BranchUpdated{ofSession{l}} },
	engine.PullRequestUpdated:    func(l *Logged) Event { return &PullRequestUpdated{ofSession{l}} },
	engine.CommentsChanged:       func(l *Logged) Event { return &CommentsChanged{ofSession{l}} },
	engine.FileRequested:         func(l *Logged) Event { return &FileRequested{ofSession{l}} },
	engine.DocumentUpdated:       func(l *Logged) Event { return &DocumentUpdated{l} },
	eventlog.AuditEntryAdded:     func(l *Logged) Event { return &AuditEntryAdded{l} },
}

// Action resolves the field.
func (e *AuditEntryAdded) Action() audit.Action { return audit.Action(e.Facts.Action) }
