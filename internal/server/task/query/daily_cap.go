package query

import (
	"context"
	"hash/crc32"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

// usageShards is how many rows of recent_usage a bot has for each quarter of an hour.
const usageShards = 16

// AddUsage returns the statement that counts usage towards daily caps.
func AddUsage(entry engine.UsageEntry, now time.Time) db.Statement {
	e := entry.Execution
	return db.SQL(`INSERT INTO recent_usage AS u (bot_id, quarter, shard, workspace_id, tokens, cost_usd) VALUES ($1, $2, $3, $4, $5, $6::float8)
		ON CONFLICT (bot_id, quarter, shard) DO UPDATE SET tokens = u.tokens + EXCLUDED.tokens, cost_usd = u.cost_usd + EXCLUDED.cost_usd`,
		e.BotID, now.Truncate(15*time.Minute), int(crc32.ChecksumIEEE([]byte(e.TaskID))%usageShards), e.WorkspaceID, entry.Tokens, entry.CostUSD)
}

// SelectSpend selects the engine.Spend of a bot or a workspace since the start of a day.
func SelectSpend(subject id.ID, since time.Time) db.Statement {
	column := "workspace_id"
	if subject.Kind() == id.Bot {
		column = "bot_id"
	}
	return db.SQL("SELECT greatest(sum(tokens), 0)::bigint AS tokens, sum(cost_usd)::float8 AS cost_usd FROM recent_usage WHERE "+column+" = $1 AND quarter >= $2", subject, since)
}

// DailyCaps returns the caps of the bots and the workspace with these ids, where they have one. A cap shows what
// other work has cost, so a bot finds only its own, and an execution's secret or a limited token finds none.
func (s *Reader) DailyCaps(ctx context.Context, subjects []id.ID) (map[id.ID]*engine.CapStatus, error) {
	caller, err := auth.From(ctx)
	if err != nil || caller.ExecutionID != "" || caller.Scope.IsLimited() {
		return nil, err
	}
	if caller.IsBot() {
		subjects = []id.ID{caller.ActorID}
	}
	return s.capStatuses(ctx, caller.WorkspaceID, subjects)
}

// capStatuses is DailyCaps without regard to the caller's rights.
func (s *Reader) capStatuses(ctx context.Context, workspaceID id.ID, subjects []id.ID) (map[id.ID]*engine.CapStatus, error) {
	caps, err := db.All[engine.DailyCap](ctx, db.Select[engine.DailyCap](s.db, workspaceID).Where("id IN (?)", bun.List(subjects)))
	if len(caps) == 0 {
		return nil, err
	}
	now, spent, statements := s.db.Now(), make([][]*engine.Spend, len(caps)), make([]db.Statement, len(caps))
	for i, limit := range caps {
		start, _ := limit.Day(now)
		statements[i] = db.Into(&spent[i], SelectSpend(limit.ID, start))
	}
	if err := s.db.Send(ctx, statements...); err != nil {
		return nil, err
	}
	statuses := make(map[id.ID]*engine.CapStatus, len(caps))
	for i, limit := range caps {
		statuses[limit.ID] = new(limit.Status(*spent[i][0], now))
	}
	return statuses, nil
}

// cappedUntil returns when the caps next let a bot start work, or zero if they do now.
func cappedUntil(caps map[id.ID]*engine.CapStatus, workspaceID, botID id.ID) (until time.Time) {
	for _, status := range []*engine.CapStatus{caps[workspaceID], caps[botID]} {
		if status != nil && status.IsReached() && status.ResetsAt.After(until) {
			until = status.ResetsAt
		}
	}
	return until
}

// UnpricedToday counts the executions under a cap that finished today without reporting a cost, and so added nothing to it.
func (s *Reader) UnpricedToday(ctx context.Context, status *engine.CapStatus) (int, error) {
	start, _ := status.Day(s.db.Now())
	n, err := db.Select[engine.Execution](s.db, status.WorkspaceID).Where("? IN (bot_id, workspace_id)", status.ID).
		Where("started_at >= ? AND "+unpricedSQL, start).Count(ctx)
	return int(n), err
}

// unpricedSQL is true of an execution whose agent worked and reported no cost.
const unpricedSQL = "cost_usd IS NULL AND completed_at IS NOT NULL AND " + HasAgentSQL
