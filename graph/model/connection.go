package model

import (
	"context"

	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
)

// These are the schema's connections and edges.
//
//nolint:revive // the schema describes each
type (
	TaskConnection            = Connection[engine.Task]
	AuditEntryConnection      = Connection[audit.Entry]
	AuditEntryEdge            = Edge[audit.Entry]
	TaskEdge                  = Edge[engine.Task]
	ExecutionConnection       = Connection[engine.Execution]
	ExecutionEdge             = Edge[engine.Execution]
	InterventionConnection    = Connection[engine.Intervention]
	InterventionEdge          = Edge[engine.Intervention]
	DeliverableConnection     = Connection[engine.File]
	DeliverableEdge           = Edge[engine.File]
	MessageConnection         = Connection[engine.Message]
	MessageEdge               = Edge[engine.Message]
	SessionConnection         = Connection[engine.Session]
	SessionEdge               = Edge[engine.Session]
	PretaskConnection         = Connection[engine.Pretask]
	PretaskEdge               = Edge[engine.Pretask]
	SubtaskConnection         = Connection[engine.Subtask]
	SubtaskEdge               = Edge[engine.Subtask]
	CheckpointConnection      = Connection[engine.Checkpoint]
	CheckpointEdge            = Edge[engine.Checkpoint]
	DeliveryConnection        = Connection[engine.Delivery]
	DeliveryEdge              = Edge[engine.Delivery]
	FileDiffConnection        = Connection[diffstore.FileDiff]
	FileDiffEdge              = Edge[diffstore.FileDiff]
	DocumentVersionConnection = Connection[document.Version]
	DocumentVersionEdge       = Edge[document.Version]
)

// Connection is a page in the form of a Relay connection.
type Connection[T keyset.Entry] struct {
	*keyset.Page[T]
}

// Edge is an entry with its cursor.
type Edge[T keyset.Entry] struct {
	Node   *T
	Cursor record.Cursor
}

// Connect wraps the result of reading a page.
func Connect[T keyset.Entry](p *keyset.Page[T], err error) (*Connection[T], error) {
	if err != nil {
		return nil, err
	}
	return &Connection[T]{p}, nil
}

// Edges resolves the field.
func (c *Connection[T]) Edges() []*Edge[T] {
	edges := make([]*Edge[T], len(c.Nodes))
	for i, node := range c.Nodes {
		edges[i] = &Edge[T]{Node: node, Cursor: (*node).Cursor()}
	}
	return edges
}

// PageInfo resolves the field.
func (c *Connection[T]) PageInfo() *keyset.Info { return &c.Info }

// TotalCount resolves the field.
func (c *Connection[T]) TotalCount(ctx context.Context) (int, error) { return c.Total(ctx) }

// EventConnection is a page of events, each as its own type.
type EventConnection struct {
	Nodes    []Event
	PageInfo *keyset.Info
}

// EventEdge is an event with its cursor.
type EventEdge struct {
	Node   Event
	Cursor record.Cursor
}

// Entries returns the page's events, for the loader.
func (c *EventConnection) Entries() any { return c.Nodes }

// Edges resolves the field.
func (c *EventConnection) Edges() []*EventEdge {
	edges := make([]*EventEdge, len(c.Nodes))
	for i, node := range c.Nodes {
		edges[i] = &EventEdge{Node: node, Cursor: node.logged().Cursor()}
	}
	return edges
}
