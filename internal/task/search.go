package task

import (
	"context"
	"strings"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/page"
	"github.com/errand/errand/internal/text"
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

// Counts are the numbers of tasks in each group, and of those with a pending question.
type Counts struct {
	InProgress, Upcoming, Finished, NeedsAction int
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
func (s *Service) List(ctx context.Context, f Filter, order Order, r page.Request) (*page.Page[Task], error) {
	matching, err := f.scope()
	if err != nil {
		return nil, err
	}
	if order == ByUpdate {
		updated := func(t *Task) (*page.Listed, time.Time) { return &t.Listed, t.UpdatedAt }
		return listLatest(ctx, s, matching, page.Timed[Task]{Column: "updated_at", Of: updated}, r)
	}
	return list[Task](ctx, s, matching, page.NewestFirst, r)
}

// Count counts the tasks that match.
func (s *Service) Count(ctx context.Context, f Filter) (*Counts, error) {
	matching, err := f.scope()
	if err != nil {
		return nil, err
	}
	q, err := s.visible(ctx, matching)
	if err != nil {
		return nil, err
	}
	counts := &Counts{}
	return counts, q.
		ColumnExpr("count(*) FILTER (WHERE ?) AS in_progress", GroupInProgress.condition()).
		ColumnExpr("count(*) FILTER (WHERE ?) AS upcoming", GroupUpcoming.condition()).
		ColumnExpr("count(*) FILTER (WHERE ?) AS finished", GroupFinished.condition()).
		ColumnExpr("count(*) FILTER (WHERE open_questions > 0) AS needs_action").
		Scan(ctx, counts)
}

func (f Filter) scope() (scope, error) {
	of := where(tasksOf, "bot_id", f.BotID)
	of = where(of, "creator_id", f.CreatorID)
	of = whereIn(of, "status", f.Status)
	of = where(of, "schedule_type", f.ScheduleType)
	return searching(func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		if f.Group == nil {
			return of(conn, caller)
		}
		return of(conn, caller).Where("?", f.Group.condition())
	}, f.Search)
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// searching narrows a scope to the rows whose search text holds each of the words.
func searching(of scope, words string) (scope, error) {
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		q := of(conn, caller)
		for word := range strings.FieldsSeq(text.Fold(words)) {
			q.Where("?TableAlias.search_text LIKE ?", "%"+likeEscaper.Replace(word)+"%")
		}
		return q
	}, text.CheckLine("filter.search", words)
}
