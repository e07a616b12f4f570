package task

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// These bound one figure, so that no sum of them overflows.
const (
	maxTokens  = 1 << 44
	maxCostUSD = 1e9
)

// Usage is tokens and their cost.
type Usage struct {
	InputTokens      int64
	OutputTokens     int64
	CacheReadTokens  int64
	CacheWriteTokens int64
	CostUSD          *float64 `bun:"cost_usd"`
}

// sumOfUsage selects a Usage that totals a group of rows.
const sumOfUsage = `
	sum(input_tokens)::bigint AS input_tokens, sum(output_tokens)::bigint AS output_tokens,
	sum(cache_read_tokens)::bigint AS cache_read_tokens, sum(cache_write_tokens)::bigint AS cache_write_tokens,
	sum(cost_usd::numeric)::float8 AS cost_usd`

// countedSQL is TokenUsage, of the executions called e.
const countedSQL = "coalesce(nullif(e.input_tokens + e.output_tokens + e.cache_write_tokens, 0), e.step_tokens)"

// TokenUsage is the reported input, output and cache writes, or else the sum over the steps.
func (e *Execution) TokenUsage() int64 {
	return cmp.Or(e.InputTokens+e.OutputTokens+e.CacheWriteTokens, e.StepTokens)
}

// ReportUsage records an execution's totals so far. No figure ever
// falls, so a report that is repeated or overtaken changes nothing.
func (s *Service) ReportUsage(ctx context.Context, executionID id.ID, totals Usage) (*Execution, error) {
	return s.report(ctx, executionID, func(c *change) error {
		if err := fault.First(c.openToLastWords(), totals.check()); err != nil {
			return err
		}
		before := c.run.Usage
		if c.run.Usage = before.raisedTo(totals); c.run.Usage == before {
			return nil
		}
		c.emit(TokenUsageUpdated, Facts{TokenUsage: c.run.TokenUsage()})
		if err := c.chargeSubtask(ctx, before, c.run.Usage); err != nil {
			return err
		}
		return c.enforceBudget(ctx)
	})
}

// chargeSubtask adds a rise in the execution's usage to its latest subtask.
func (c *change) chargeSubtask(ctx context.Context, before, after Usage) error {
	_, err := c.NewUpdate().Table("subtasks").
		Set("input_tokens = input_tokens + ?", after.InputTokens-before.InputTokens).
		Set("output_tokens = output_tokens + ?", after.OutputTokens-before.OutputTokens).
		Set("cache_read_tokens = cache_read_tokens + ?", after.CacheReadTokens-before.CacheReadTokens).
		Set("cache_write_tokens = cache_write_tokens + ?", after.CacheWriteTokens-before.CacheWriteTokens).
		Set("cost_usd = coalesce(cost_usd::numeric, 0) + ?::numeric - coalesce(?::numeric, 0)", after.CostUSD, before.CostUSD).
		Where("id = ?", c.run.SubtaskID).Exec(ctx)
	return err
}

func (u Usage) equal(other Usage) bool {
	sameCost := samePointee(u.CostUSD, other.CostUSD)
	u.CostUSD, other.CostUSD = nil, nil
	return sameCost && u == other
}

func (u Usage) raisedTo(totals Usage) Usage {
	u.InputTokens = max(u.InputTokens, totals.InputTokens)
	u.OutputTokens = max(u.OutputTokens, totals.OutputTokens)
	u.CacheReadTokens = max(u.CacheReadTokens, totals.CacheReadTokens)
	u.CacheWriteTokens = max(u.CacheWriteTokens, totals.CacheWriteTokens)
	if totals.CostUSD != nil && (u.CostUSD == nil || *totals.CostUSD > *u.CostUSD) {
		u.CostUSD = totals.CostUSD
	}
	return u
}

func (u Usage) check() error {
	if u.CostUSD != nil && !(*u.CostUSD >= 0 && *u.CostUSD <= maxCostUSD) {
		return fault.Invalid("usage.costUsd", "must be from 0 to %.0f", maxCostUSD)
	}
	return fault.First(
		checkTokens("usage.inputTokens", &u.InputTokens),
		checkTokens("usage.outputTokens", &u.OutputTokens),
		checkTokens("usage.cacheReadTokens", &u.CacheReadTokens),
		checkTokens("usage.cacheWriteTokens", &u.CacheWriteTokens))
}

func checkTokens(field string, n *int64) error {
	if n == nil {
		return nil
	}
	return fault.Range(field, *n, 0, maxTokens)
}

// UsageOfSessions returns the sum over each session's executions, and over its prompts that had none.
func (s *Service) UsageOfSessions(ctx context.Context, sessionIDs []id.ID) (map[id.ID]*Usage, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	const columns = "session_id, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd"
	inside := whereIn(executionsOf, "session_id", sessionIDs)(s.db, caller).ColumnExpr(columns)
	outside := whereIn(subtasksOf, "session_id", sessionIDs)(s.db, caller).ColumnExpr(columns).Where("execution_id IS NULL")
	sums, err := db.All[Execution](ctx, s.db.NewSelect().TableExpr("(?) AS spent", inside.UnionAll(outside)).
		ColumnExpr("session_id, "+sumOfUsage).GroupExpr("session_id"))
	usage := make(map[id.ID]*Usage, len(sessionIDs))
	for _, sessionID := range sessionIDs {
		usage[sessionID] = &Usage{}
	}
	for _, sum := range sums {
		usage[sum.SessionID] = &sum.Usage
	}
	return usage, err
}
