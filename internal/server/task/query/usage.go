package query

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

// sumOfUsage selects a Usage that totals a group of rows.
const sumOfUsage = `
	sum(input_tokens)::bigint AS input_tokens, sum(output_tokens)::bigint AS output_tokens,
	sum(cache_read_tokens)::bigint AS cache_read_tokens, sum(cache_write_tokens)::bigint AS cache_write_tokens,
	sum(cost_usd::numeric)::float8 AS cost_usd`

// TokenUsageSQL is Execution.TokenUsage in SQL, for executions with the alias e.
const TokenUsageSQL = "coalesce(nullif(e.input_tokens + e.output_tokens + e.cache_write_tokens, 0), e.step_tokens)" //nolint:gosec // These tokens are no credentials.

// UsageOfSessions returns the sum over each session's executions, and over its prompts that had none.
func (s *Reader) UsageOfSessions(ctx context.Context, sessionIDs []id.ID) (map[id.ID]*engine.Usage, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	const columns = "session_id, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd"
	inside := whereIn(executionsOf, "session_id", sessionIDs)(s.db, caller).ColumnExpr(columns)
	outside := whereIn(subtasksOf, "session_id", sessionIDs)(s.db, caller).ColumnExpr(columns).Where("execution_id IS NULL")
	sums, err := db.All[engine.Execution](ctx, s.db.NewSelect().TableExpr("(?) AS spent", inside.UnionAll(outside)).
		ColumnExpr("session_id, "+sumOfUsage).GroupExpr("session_id"))
	usage := make(map[id.ID]*engine.Usage, len(sessionIDs))
	for _, sessionID := range sessionIDs {
		usage[sessionID] = &engine.Usage{}
	}
	for _, sum := range sums {
		usage[sum.SessionID] = &sum.Usage
	}
	return usage, err
}

// UsageOfTasks returns the sum over each task's executions.
func (s *Reader) UsageOfTasks(ctx context.Context, taskIDs []id.ID) (map[id.ID]*engine.Usage, error) {
	q, err := s.visible(ctx, whereIn(executionsOf, "task_id", taskIDs))
	if err != nil {
		return nil, err
	}
	sums, err := db.All[engine.Execution](ctx, q.ColumnExpr("task_id, "+sumOfUsage).Group("task_id"))
	usage := make(map[id.ID]*engine.Usage, len(taskIDs))
	for _, taskID := range taskIDs {
		usage[taskID] = &engine.Usage{}
	}
	for _, sum := range sums {
		usage[sum.TaskID] = &sum.Usage
	}
	return usage, err
}
