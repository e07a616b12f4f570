package query

import (
	"context"
	"time"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/schema"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
)

// Filter selects tasks. An empty field matches all.
type Filter struct {
	BotID                      id.ID
	CreatorID                  id.ID
	Status                     []engine.Status
	Group                      *Group
	ScheduleType               *engine.ScheduleType
	Search                     string
	Project                    string
	UpdatedSince, UpdatedUntil *time.Time
}

func (f Filter) fitsStoredCounts() bool {
	return f.Search == "" && f.Project == "" && f.UpdatedSince == nil && f.UpdatedUntil == nil
}

// Tasks returns tasks by id. A task that was reassigned from the calling bot comes without its description.
func (s *Reader) Tasks(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Task, error) {
	tasks, err := byID[engine.Task](ctx, s, knownTasksOf, ids)
	for _, t := range tasks {
		if CheckTaskAccess(ctx, t) != nil {
			t.Description = ""
		}
	}
	return tasks, err
}

// Order is the sort order of a list of tasks.
type Order string

// The orders.
const (
	ByCreation Order = "CREATED"
	ByUpdate   Order = "UPDATED"
)

// List returns a page of tasks, latest first.
func (s *Reader) List(ctx context.Context, f Filter, order Order, r keyset.Request) (p *keyset.Page[engine.Task], err error) {
	matching, err := s.searchForPage(ctx, f.narrow(tasksOf), f.Search)
	if err = fault.First(err, text.CheckLine("filter.project", f.Project)); err != nil {
		return nil, err
	}
	if order == ByUpdate {
		updated := func(t *engine.Task) (*record.Listed, time.Time) { return &t.Listed, t.UpdatedAt }
		p, err = listLatest(ctx, s, matching, keyset.Timed[engine.Task]{Column: "updated_at", Of: updated}, r)
	} else {
		p, err = list[engine.Task](ctx, s, matching, keyset.NewestFirst, r)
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

// narrow applies the filter, except its search, to tasks or to their stored counts.
func (f Filter) narrow(of scope) scope {
	of = where(of, "bot_id", f.BotID)
	of = where(of, "creator_id", f.CreatorID)
	of = whereIn(of, "status", f.Status)
	of = where(of, "schedule_type", f.ScheduleType)
	of = during(of, "updated_at", f.UpdatedSince, f.UpdatedUntil)
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		q := of(conn, caller)
		if f.Project != "" {
			q.Where("? = ?", taskProjectSQL, f.Project)
		}
		if f.Group != nil {
			q.Where("?", f.Group.condition())
		}
		return q
	}
}

// Group is a set of statuses, as a list shows them.
type Group string

// The groups.
const (
	GroupInProgress Group = "IN_PROGRESS"
	GroupUpcoming   Group = "UPCOMING"
	GroupFinished   Group = "FINISHED"
)

// condition returns the SQL condition for the tasks in the group.
func (g Group) condition() schema.QueryAppender {
	finished := bun.List([]engine.Status{engine.Completed, engine.Failed, engine.Stopped, engine.TimedOut})
	switch g {
	case GroupInProgress:
		return bun.SafeQuery("status IN (?)", bun.List([]engine.Status{engine.InProgress, engine.Paused, engine.PendingAction}))
	case GroupUpcoming:
		return bun.SafeQuery("status = ? OR next_run_at IS NOT NULL AND status IN (?)", engine.Upcoming, finished)
	default:
		return bun.SafeQuery("status IN (?)", finished)
	}
}

// InitialPretasks returns the prompts that are queued in each new session of each task. An execution's secret gets none.
func (s *Reader) InitialPretasks(ctx context.Context, taskIDs []id.ID) (map[id.ID][]string, error) {
	caller, err := auth.From(ctx)
	if err != nil || caller.ExecutionID != "" {
		return nil, err
	}
	q := whereIn(tasksOf, "id", taskIDs)(s.db, caller)
	rows, err := db.All[struct {
		ID              id.ID
		InitialPretasks []string
	}](ctx, q.Column("id", "initial_pretasks"))
	found := make(map[id.ID][]string, len(rows))
	for _, row := range rows {
		found[row.ID] = row.InitialPretasks
	}
	return found, err
}
