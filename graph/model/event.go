package model

import (
	"context"
	"fmt"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/task/query"
)

// The schema's event interfaces.
type (
	// Event is any of the event types.
	Event interface{ logged() *Logged }
	// TaskEvent is an event of a task or an execution.
	TaskEvent interface {
		Event
		isTaskEvent()
	}
	// SessionEvent is an event of a session.
	SessionEvent interface {
		Event
		isSessionEvent()
	}
)

// Logged is an event from the log. It resolves the fields of every event type.
type Logged struct {
	*eventlog.Event
	engine.Facts

	links *Links
}

// NewEvent wraps an event from the log in the Go type that matches its type in the schema.
func NewEvent(e *eventlog.Event, links *Links) (Event, error) {
	typed, known := eventTypes[e.Type]
	if !known {
		return nil, fmt.Errorf("event %d has the unknown type %q", e.Seq, e.Type)
	}
	facts, err := query.FactsOf(e)
	return typed(&Logged{Event: e, Facts: facts, links: links}), err
}

func (l *Logged) logged() *Logged { return l }

// follow loads the record that an event refers to, in one batch with those of its sibling events of any type.
func follow[V any](ctx context.Context, l *Logged, key func(*Logged) id.ID, fetch loader.Fetch[V]) (V, error) {
	return loader.Load(ctx, Event(l), func(e Event) id.ID { return key(e.logged()) }, fetch)
}

// Actor resolves the field.
func (l *Logged) Actor(ctx context.Context) (Actor, error) {
	return follow(ctx, l, func(l *Logged) id.ID { return l.ActorID }, l.links.Actors)
}

// Task resolves the field.
func (l *Logged) Task(ctx context.Context) (*engine.Task, error) {
	return follow(ctx, l, func(l *Logged) id.ID { return l.TaskID }, l.links.Tasks.Tasks)
}

// Session resolves the field.
func (l *Logged) Session(ctx context.Context) (*engine.Session, error) {
	return follow(ctx, l, func(l *Logged) id.ID { return l.SessionID }, l.links.Tasks.Sessions)
}

// Pretask resolves the field.
func (l *Logged) Pretask(ctx context.Context) (*engine.Pretask, error) {
	return follow(ctx, l, func(l *Logged) id.ID { return l.PretaskID }, l.links.Tasks.Pretasks)
}

// Subtask resolves the field.
func (l *Logged) Subtask(ctx context.Context) (*engine.Subtask, error) {
	return follow(ctx, l, func(l *Logged) id.ID { return l.SubtaskID }, l.links.Tasks.Subtasks)
}

// Checkpoint resolves the field.
func (l *Logged) Checkpoint(ctx context.Context) (*engine.Checkpoint, error) {
	return follow(ctx, l, func(l *Logged) id.ID { return l.CheckpointID }, l.links.Tasks.Checkpoints)
}

// Execution resolves the field.
func (l *Logged) Execution(ctx context.Context) (*engine.Execution, error) {
	return follow(ctx, l, func(l *Logged) id.ID { return l.ExecutionID }, l.links.Tasks.Executions)
}

// Intervention resolves the field.
func (l *Logged) Intervention(ctx context.Context) (*engine.Intervention, error) {
	return follow(ctx, l, func(l *Logged) id.ID { return l.InterventionID }, l.links.Tasks.Interventions)
}

// Deliverable resolves the field.
func (l *Logged) Deliverable(ctx context.Context) (*engine.File, error) {
	return follow(ctx, l, func(l *Logged) id.ID { return l.DeliverableID }, l.links.Tasks.Deliverables)
}

// Message resolves the field.
func (l *Logged) Message(ctx context.Context) (*engine.Message, error) {
	return follow(ctx, l, func(l *Logged) id.ID { return l.MessageID }, l.links.Tasks.Messages)
}

// Document resolves the field.
func (l *Logged) Document(ctx context.Context) (*document.Document, error) {
	return follow(ctx, l, func(l *Logged) id.ID { return l.DocumentID }, l.links.Tasks.Documents.Documents)
}
