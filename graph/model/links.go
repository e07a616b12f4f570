package model

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/schedule"
	"github.com/errand/errand/internal/server/task"
)

// The schema's interfaces and unions. Their members are the services' own types, which do not depend on GraphQL.
type (
	// Node is anything with an id.
	Node any
	// Actor is an *account.User or an *engine.Bot.
	Actor any
	// DocumentOwner is a *engine.Task or an *engine.Bot.
	DocumentOwner any
)

// Viewer is the caller.
type Viewer struct {
	auth.Caller
}

// IsLimited resolves the field.
func (v *Viewer) IsLimited() bool { return v.Scope.IsLimited() || v.ExecutionID != "" }

// Role resolves the field.
func (v *Viewer) Role() *auth.Role {
	if v.IsBot() {
		return nil
	}
	return &v.Caller.Role
}

// Schedule is a task's schedule, and whether it is enabled.
type Schedule struct {
	*schedule.Schedule
	Enabled bool
}

// Member is a person with their role.
type Member struct {
	User *account.User
	Role auth.Role
}

// Key returns the person's id.
func (m *Member) Key() id.ID { return m.User.ID }

// Links loads the objects that ids refer to.
type Links struct {
	Accounts *account.Service
	Tasks    *task.Service
}

// Actors returns users and bots by id.
func (l *Links) Actors(ctx context.Context, ids []id.ID) (map[id.ID]Actor, error) {
	actors := map[id.ID]Actor{}
	if err := collect(ctx, actors, ids, id.User, l.Accounts.NamedUsers); err != nil {
		return nil, err
	}
	return actors, collect(ctx, actors, ids, id.Bot, l.Accounts.NamedBots)
}

// Owners returns tasks and bots by id.
func (l *Links) Owners(ctx context.Context, ids []id.ID) (map[id.ID]DocumentOwner, error) {
	owners := map[id.ID]DocumentOwner{}
	if err := collect(ctx, owners, ids, id.Task, l.Tasks.Tasks); err != nil {
		return nil, err
	}
	return owners, collect(ctx, owners, ids, id.Bot, l.Accounts.Bots)
}

// collect loads the objects for the ids of one kind, and adds them to found.
func collect[Abstract, T any](
	ctx context.Context, found map[id.ID]Abstract, ids []id.ID, kind id.Kind, fetch func(context.Context, []id.ID) (map[id.ID]*T, error),
) error {
	ids = slices.DeleteFunc(slices.Clone(ids), func(i id.ID) bool { return i.Kind() != kind })
	if len(ids) == 0 {
		return nil
	}
	objects, err := fetch(ctx, ids)
	for key, object := range objects {
		found[key], _ = any(object).(Abstract)
	}
	return err
}
