package query

import (
	"context"
	"time"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"
	"github.com/uptrace/bun/schema"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/schedule"
)

// maxSpendDays bounds a report by day.
const maxSpendDays = 3660

// SpendGroup is what a row of the usage report stands for.
type SpendGroup string

// The groups of the usage report.
const (
	ByDay     SpendGroup = "DAY"
	ByBot     SpendGroup = "BOT"
	ByTask    SpendGroup = "TASK"
	ByPerson  SpendGroup = "PERSON"
	ByProject SpendGroup = "PROJECT"
)

// SpendRow is one row of the usage report.
type SpendRow struct {
	Key, Label         string
	Executions         int
	UnpricedExecutions int
	TokenUsage         int64
	engine.Usage
}

// selectSpent selects the columns of deleted_usage for executions. Work counts for the person who began its session.
const selectSpent = `SELECT e.workspace_id, e.bot_id, e.task_id, t.title AS task_title, e.started_at,
	e.input_tokens, e.output_tokens, e.cache_read_tokens, e.cache_write_tokens, e.cost_usd, ` + TokenUsageSQL + ` AS token_usage,
	coalesce(s.creator_id, t.creator_id) AS person_id, e.project
	FROM executions e JOIN tasks t ON t.id = e.task_id LEFT JOIN sessions s ON s.id = e.session_id`

// Spend reports the usage of the executions that began in [from, to), including those of deleted tasks.
func (s *Reader) Spend(ctx context.Context, from, to time.Time, group SpendGroup, timezone string) ([]*SpendRow, error) {
	caller, err := auth.Person(ctx, auth.Viewer)
	if err != nil {
		return nil, err
	}
	zone, err := schedule.LoadZone("timezone", timezone)
	if err != nil {
		return nil, err
	}
	if to.Before(from) {
		return nil, fault.Invalid("to", "is before from; swap them")
	}

	q := s.db.NewSelect().
		TableExpr("("+selectSpent+" UNION ALL TABLE deleted_usage) AS spent").
		ColumnExpr("count(*) AS executions, count(*) - count(cost_usd) AS unpriced_executions").
		ColumnExpr("sum(token_usage)::bigint AS token_usage, "+sumOfUsage).
		Where("spent.workspace_id = ? AND started_at >= ? AND started_at < ?", caller.WorkspaceID, from, to).
		GroupExpr("key, label").OrderExpr("label, key")
	if botIDs := caller.Scope.BotIDs(); botIDs != nil {
		q.Where("spent.bot_id IN (?)", bun.List(botIDs))
	}
	if projects := caller.Scope.Projects(); projects != nil {
		q.Where("spent.project IN (?)", bun.List(projects))
	}
	switch group {
	case ByPerson:
		q.Join("LEFT JOIN users ON users.id = spent.person_id").ColumnExpr("coalesce(users.id::text, '') AS key, coalesce(users.name, 'Unknown') AS label")
	case ByProject:
		q.ColumnExpr("coalesce(spent.project, '') AS key, coalesce(spent.project, 'No project') AS label")
	case ByBot:
		q.Join("JOIN bots ON bots.id = spent.bot_id").ColumnExpr("spent.bot_id AS key, bots.name AS label")
	case ByTask:
		q.ColumnExpr("task_id AS key, task_title AS label")
	case ByDay:
		day, err := dayOf("started_at", from, to, zone)
		if err != nil {
			return nil, err
		}
		q.ColumnExpr("?0 AS key, ?0 AS label", day)
	}
	return db.All[SpendRow](ctx, q)
}

// dayOf returns SQL for the date, in a zone, of a time column whose values are in [from, to). The days' boundaries are
// computed in Go, because PostgreSQL's zone data may differ or be missing.
func dayOf(column string, from, to time.Time, zone *time.Location) (schema.QueryAppender, error) {
	if to.Sub(from) > maxSpendDays*24*time.Hour {
		return nil, fault.Limit("to", "a report by day covers at most %d days; shorten the period", maxSpendDays)
	}
	var dates, starts []string
	year, month, first := from.In(zone).Date()
	for start, n := from, 1; n == 1 || start.Before(to); n++ {
		dates, starts = append(dates, start.In(zone).Format(time.DateOnly)), append(starts, start.UTC().Format(time.RFC3339Nano))
		start = schedule.StartOfDay(year, month, first+n, zone)
	}
	return bun.SafeQuery("(?::text[])[width_bucket(?, ?::timestamptz[])]", pgdialect.Array(dates), bun.Ident(column), pgdialect.Array(starts)), nil
}

// KeepUsage returns the statement that keeps what a task spent in the report. Run it before the task is deleted.
func KeepUsage(taskID id.ID) db.Statement {
	return db.SQL("INSERT INTO deleted_usage "+selectSpent+" WHERE t.id = $1 AND e.started_at IS NOT NULL", taskID)
}
