package graph

import (
	"context"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/graph/transport"
	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/record"
)

type (
	headKey struct{}
	head    struct {
		cursor record.Cursor
		err    error
	}
)

// readEventCursorFirst reads eventCursor before the rest of a query that selects it. Root fields run concurrently, and
// a cursor that was read after another field would skip the changes made in between.
func (s *services) readEventCursorFirst(ctx context.Context) context.Context {
	op := graphql.GetOperationContext(ctx)
	if op.Operation.Operation != ast.Query {
		return ctx
	}
	fields := graphql.CollectFields(op, op.Operation.SelectionSet, []string{"Query"})
	if !slices.ContainsFunc(fields, func(f graphql.CollectedField) bool { return f.Name == "eventCursor" }) {
		return ctx
	}
	cursor, err := s.events.Head(ctx)
	return context.WithValue(ctx, headKey{}, head{cursor, err})
}

func (queryResolver) EventCursor(ctx context.Context) (record.Cursor, error) {
	taken, _ := ctx.Value(headKey{}).(head)
	return taken.cursor, taken.err
}

func (r queryResolver) Events(ctx context.Context, given *model.EventFilter, first int, after *record.Cursor) (*model.EventConnection, error) {
	filter, err := eventFilter(orZero(given))
	if err != nil {
		return nil, err
	}
	p, err := r.events.Page(ctx, filter, forward(first, after))
	if err != nil {
		return nil, err
	}
	nodes := make([]model.Event, len(p.Nodes))
	for i, e := range p.Nodes {
		if nodes[i], err = model.NewEvent(e, r.links); err != nil {
			return nil, err
		}
	}
	return &model.EventConnection{Nodes: nodes, PageInfo: &p.Info}, nil
}

func (r subscriptionResolver) Events(ctx context.Context, given *model.EventFilter, after *record.Cursor) (<-chan model.Event, error) {
	return follow[model.Event](ctx, r.services, orZero(given), after)
}

func (r subscriptionResolver) TaskEvents(ctx context.Context, taskID, botID *id.ID, after *record.Cursor) (<-chan model.TaskEvent, error) {
	return follow[model.TaskEvent](ctx, r.services, model.EventFilter{Types: []string{"TaskEvent"}, TaskID: taskID, BotID: botID}, after)
}

func (r subscriptionResolver) SessionEvents(ctx context.Context, sessionID *id.ID, after *record.Cursor) (<-chan model.SessionEvent, error) {
	return follow[model.SessionEvent](ctx, r.services, model.EventFilter{Types: []string{"SessionEvent"}, SessionID: sessionID}, after)
}

// follow streams the event log to a subscription. The filter must match only event types that implement E.
func follow[E model.Event](ctx context.Context, s *services, given model.EventFilter, after *record.Cursor) (<-chan E, error) {
	open := func(ctx context.Context) (transport.Source, error) {
		filter, err := eventFilter(given)
		if err != nil {
			return nil, err
		}
		return s.events.Follow(ctx, filter, orZero(after))
	}
	return transport.Subscribe(ctx, open, func(e *eventlog.Event) (E, error) {
		typed, err := model.NewEvent(e, s.links)
		resolved, _ := typed.(E)
		return resolved, err
	})
}

func eventFilter(given model.EventFilter) (eventlog.Filter, error) {
	types, err := eventTypes[eventlog.Type]("filter.types", given.Types)
	return eventlog.Filter{Types: types, TaskID: orZero(given.TaskID), BotID: orZero(given.BotID), SessionID: orZero(given.SessionID)}, err
}

// eventTypes expands names of event types and interfaces into distinct event types. It returns nil only if names is
// nil.
func eventTypes[T ~string](field string, names []string) ([]T, error) {
	if names == nil {
		return nil, nil
	}
	types := []T{}
	for _, name := range names {
		named := typesNamed(name)
		if len(named) == 0 {
			return nil, fault.Invalid(field, `%.64q is not a type of event; name one such as "TaskStatusChanged"`, name)
		}
		for _, t := range named {
			types = append(types, T(t))
		}
	}
	slices.Sort(types)
	return slices.Compact(types), nil
}

// typesNamed returns the event type with this name, or the event types that implement the interface with this name.
func typesNamed(name string) (types []eventlog.Type) {
	for _, t := range schema().PossibleTypes["Event"] {
		if t.Kind == ast.Object && (t.Name == name || slices.Contains(t.Interfaces, name)) {
			types = append(types, eventlog.Type(t.Name))
		}
	}
	return types
}
