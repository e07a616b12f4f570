package task

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// Filter picks tasks. An empty field picks all.
type Filter struct {
	BotID        id.ID
	CreatorID    id.ID
	Status       []Status
	Group        *Group
	ScheduleType *ScheduleType
	Search       string
}

// Tasks returns tasks by id. One that has left the calling bot comes without its description.
func (s *Service) Tasks(ctx context.Context, ids []id.ID) (map[id.ID]*Task, error) {
	tasks, err := byID[Task](ctx, s, knownTasksOf, ids)
	for _, t := range tasks {
		if t.OpenTo(ctx) != nil {
			t.Description = ""
		}
	}
	return tasks, err
}

// Order is what a list of tasks goes by.
type Order string

// The orders.
const (
	ByCreation Order = "CREATED"
	ByUpdate   Order = "UPDATED"
)

// List returns a page of tasks, latest first.
func (s *Service) List(ctx context.Context, f Filter, order Order, r keyset.Request) (p *keyset.Page[Task], err error) {
	matching, err := s.searchForPage(ctx, f.narrow(tasksOf), f.Search)
	if err != nil {
		return nil, err
	}
	if order == ByUpdate {
		updated := func(t *Task) (*keyset.Listed, time.Time) { return &t.Listed, t.UpdatedAt }
		p, err = listLatest(ctx, s, matching, keyset.Timed[Task]{Column: "updated_at", Of: updated}, r)
	} else {
		p, err = list[Task](ctx, s, matching, keyset.NewestFirst, r)
	}
	if err != nil {
		return nil, err
	}
	p.Total = func(ctx context.Context) (int, error) {
		counts, err := s.Count(ctx, f)
		return counts.Total, err
	}
	return p, nil
}

// narrow applies all of the filter but its search, to tasks or to their tallies.
func (f Filter) narrow(of scope) scope {
	of = where(of, "bot_id", f.BotID)
	of = where(of, "creator_id", f.CreatorID)
	of = whereIn(of, "status", f.Status)
	of = where(of, "schedule_type", f.ScheduleType)
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		if f.Group == nil {
			return of(conn, caller)
		}
		return of(conn, caller).Where("?", f.Group.condition())
	}
}
