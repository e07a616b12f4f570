package query

import (
	"cmp"
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// defaultReportPeriod is how far back a report goes unless it is told.
const defaultReportPeriod = 24 * time.Hour

// Report is a period that ends now. Its parts are read on demand.
type Report struct{ Since time.Time }

// ReportTotals sums up a report's prompts. Fixes, rechecks and rollbacks are no prompts of their own, but their usage counts.
type ReportTotals struct {
	Prompts, Running, Passed, Unchecked, AlreadyFailing, Fixed, Undone, Failed, Stopped int
	UnpricedExecutions                                                                  int
	TokenUsage                                                                          int64
	engine.Usage
}

// Report returns the report of the caller's workspace since a time, by default for the last day. It is for people.
func (s *Reader) Report(ctx context.Context, since *time.Time) (*Report, error) {
	if _, err := auth.Person(ctx, auth.Viewer); err != nil {
		return nil, err
	}
	return &Report{Since: *cmp.Or(since, new(s.db.Now().Add(-defaultReportPeriod)))}, nil
}

// reportedPrompts is the scope of the prompts that people gave agents through Errand in a report's period.
func (r *Report) reportedPrompts(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	// The bound on the position keeps a page from reading all the older prompts first. The "+ 0" does that for the bound itself.
	return subtasksOf(conn, caller).Where("subtask.timestamp >= ?", r.Since).
		Where("subtask.position >= (SELECT min(position + 0) FROM subtasks WHERE workspace_id = ? AND timestamp >= ?)", caller.WorkspaceID, r.Since).
		Where("EXISTS (SELECT FROM executions WHERE id = subtask.execution_id AND checked_id IS NULL AND reverts_id IS NULL)")
}

// ReportPrompts returns a page of a report's prompts, oldest first.
func (s *Reader) ReportPrompts(ctx context.Context, report *Report, r keyset.Request) (*keyset.Page[engine.Subtask], error) {
	return list[engine.Subtask](ctx, s, report.reportedPrompts, keyset.OldestFirst, r)
}

// ReportTotals counts a report's prompts by their result.
func (s *Reader) ReportTotals(ctx context.Context, report *Report) (*ReportTotals, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	totals := &ReportTotals{}
	err = s.db.NewRaw("SELECT count(*) FILTER (WHERE "+unpricedSQL+") AS unpriced_executions, sum("+TokenUsageSQL+")::bigint AS token_usage, "+sumOfUsage+
		" FROM (?) AS e", executionsOf(s.db, caller).Where("started_at >= ?", report.Since)).Scan(ctx, totals)
	if err != nil {
		return nil, err
	}
	groups, err := db.All[struct {
		Status       engine.Status
		CheckVerdict engine.PromptResult
		CompletedAt  *time.Time
		N            int
	}](ctx, s.db.NewSelect().TableExpr("executions e JOIN (?) AS prompts ON prompts.execution_id = e.id", report.reportedPrompts(s.db, caller).Column("execution_id")).
		ColumnExpr("status, check_verdict, max(completed_at) AS completed_at, count(*) AS n").Group("status", "check_verdict"))
	counters := map[engine.PromptResult]*int{
		engine.ResultRunning: &totals.Running, engine.ResultPassed: &totals.Passed, engine.ResultUnchecked: &totals.Unchecked,
		engine.ResultAlreadyFailing: &totals.AlreadyFailing, engine.ResultFixed: &totals.Fixed, engine.ResultUndone: &totals.Undone,
		engine.ResultStopped: &totals.Stopped,
	}
	for _, g := range groups {
		result := (&engine.Execution{Status: g.Status, CheckVerdict: g.CheckVerdict, CompletedAt: g.CompletedAt}).Result()
		*cmp.Or(counters[result], &totals.Failed) += g.N
		totals.Prompts += g.N
	}
	return totals, err
}
