package query

import (
	"context"
	"math"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/schema"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

// Counts are the numbers of tasks in each group, of those with a pending question, and of all.
type Counts struct {
	InProgress, Upcoming, Finished, NeedsAction, Total int
}

// taskTally stands for N tasks that no filter but a search can tell apart. N may be negative.
// The type is named after its table, task_tallies.
type taskTally struct {
	Status engine.Status
	N      int
}

// storedCountsOf is like tasksOf, for the stored counts. They name no task and no project, so it cannot be used for an
// execution's secret, or for a token that is limited to projects.
func storedCountsOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return workOf[taskTally](conn, caller, "", "")
}

// Count counts the tasks that match. Without a search, a project or a period it reads the stored counts, so its cost does not grow with the
// number of tasks.
func (s *Reader) Count(ctx context.Context, f Filter) (counts *Counts, err error) {
	counts = &Counts{}
	caller, err := auth.From(ctx)
	if err = fault.First(err, text.CheckLine("filter.project", f.Project)); err != nil {
		return counts, err
	}
	counted, weight := f.narrow(storedCountsOf), bun.Safe("n")
	if !f.fitsStoredCounts() || caller.ExecutionID != "" || caller.Scope.Projects() != nil {
		if counted, err = searchForAll(f.narrow(tasksOf), f.Search); err != nil {
			return counts, err
		}
		weight = "1"
	}
	const sum = "coalesce(sum(?) FILTER (WHERE ?), 0) AS ?"
	return counts, counted(s.db, caller).
		ColumnExpr(sum, weight, GroupInProgress.condition(), bun.Ident("in_progress")).
		ColumnExpr(sum, weight, GroupUpcoming.condition(), bun.Ident("upcoming")).
		ColumnExpr(sum, weight, GroupFinished.condition(), bun.Ident("finished")).
		ColumnExpr(sum, weight, bun.Safe("open_questions > 0"), bun.Ident("needs_action")).
		ColumnExpr(sum, weight, true, bun.Ident("total")).
		Scan(ctx, counts)
}

// CountUpTo is Count, but stops at a limit in each group if it has to visit the tasks. It leaves out Total.
func (s *Reader) CountUpTo(ctx context.Context, f Filter, limit int) (*Counts, error) {
	caller, err := auth.From(ctx)
	if err = fault.First(err, fault.Range("upTo", limit, 1, math.MaxInt32), text.CheckLine("filter.project", f.Project)); err != nil {
		return nil, err
	}
	if f.fitsStoredCounts() {
		return s.Count(ctx, f)
	}
	matching, err := s.searchForPage(ctx, f.narrow(tasksOf), f.Search)
	if err != nil {
		return nil, err
	}
	q := s.db.NewSelect()
	for _, group := range []struct {
		name      bun.Ident
		condition schema.QueryAppender
	}{
		{"in_progress", GroupInProgress.condition()},
		{"upcoming", GroupUpcoming.condition()},
		{"finished", GroupFinished.condition()},
		{"needs_action", bun.SafeQuery("? AND open_questions > 0", GroupInProgress.condition())}, // which has an index
	} {
		first := matching(s.db, caller).Column("position").Where("?", group.condition).Order("position DESC").Limit(int64(limit))
		q.ColumnExpr("(SELECT count(*) FROM (?) AS first) AS ?", first, group.name)
	}
	counts := &Counts{}
	return counts, q.Scan(ctx, counts)
}

// Unfinished counts the unfinished executions of all workspaces, by status, for the server's operator. It counts tasks,
// because an unfinished execution is its task's latest, and the task has the same status.
func (s *Reader) Unfinished(ctx context.Context) (map[engine.Status]int, error) {
	stored, err := db.All[taskTally](ctx, s.db.NewSelect().Model((*taskTally)(nil)).
		ColumnExpr("status, sum(n) AS n").Where("?", GroupInProgress.condition()).Group("status"))
	counts := map[engine.Status]int{engine.InProgress: 0, engine.Paused: 0, engine.PendingAction: 0}
	for _, row := range stored {
		counts[row.Status] = row.N
	}
	return counts, err
}
