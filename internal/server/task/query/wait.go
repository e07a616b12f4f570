package query

import (
	"context"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/schedule"
)

// WorkloadSQL selects the engine.WorkGroups of the bots whose ids meet a comparison, such as "= $1".
func WorkloadSQL(comparison string) string {
	return `SELECT status, offered_at IS NOT NULL AS offered, started_at IS NOT NULL AS claimed, working_since IS NOT NULL AS working,
			bot_id, runner_id, project, folder_key, worktree, count(*) AS count
		FROM executions
		WHERE begun_by ` + comparison + ` OR keeps_folder AND started_at IS NULL AND completed_at IS NULL AND bot_id ` + comparison + `
		GROUP BY bot_id, runner_id, project, folder_key, worktree, status, offered, claimed, working`
}

// Waits returns why each of the executions is waiting for an agent, if it is. The reason is computed on each read, so
// it cannot go stale.
func (s *Reader) Waits(ctx context.Context, executions []*engine.Execution) (map[id.ID]*engine.Wait, error) {
	waiting := slices.DeleteFunc(slices.Clone(executions), func(e *engine.Execution) bool { return !e.IsWaiting() })
	waits := make(map[id.ID]*engine.Wait, len(waiting))
	if len(waiting) == 0 {
		return waits, nil
	}
	botIDs := make([]id.ID, len(waiting))
	for i, e := range waiting {
		botIDs[i] = e.BotID
	}
	bots, err := s.accounts.NamedBots(ctx, botIDs)
	if err != nil {
		return nil, err
	}
	runners, err := s.accounts.RunnersOf(ctx, botIDs)
	if err != nil {
		return nil, err
	}
	groups, err := db.Query[engine.WorkGroup](ctx, s.db, db.SQL(WorkloadSQL("= ANY ($1::text[])"), botIDs))
	if err != nil {
		return nil, err
	}
	caps, err := s.capStatuses(ctx, waiting[0].WorkspaceID, append([]id.ID{waiting[0].WorkspaceID}, botIDs...))
	if err != nil {
		return nil, err
	}
	load := engine.NewWorkload(groups)
	for _, e := range waiting {
		waits[e.ID] = load.WaitOf(e, bots[e.BotID], runners[e.BotID], cappedUntil(caps, e.WorkspaceID, e.BotID), s.db.Now())
	}
	return waits, nil
}

// HeldUntil returns the end of a bot's hold, or nil if it has none now.
func (s *Reader) HeldUntil(bot *engine.Bot) *time.Time {
	if !bot.HeldAt(s.db.Now()) {
		return nil
	}
	return bot.HeldUntil
}

// PreviewSchedule returns a schedule's next occurrences, after from or else after now.
func (s *Reader) PreviewSchedule(ctx context.Context, in schedule.Input, from *time.Time, count int) ([]time.Time, error) {
	if _, err := auth.From(ctx); err != nil {
		return nil, err
	}
	if from == nil {
		from = new(s.db.Now())
	}
	wanted, err := schedule.New(in)
	if err = fault.First(err, fault.Range("count", count, 0, keyset.MaxSize)); err != nil {
		return nil, err
	}
	next, err := wanted.First(*from)
	times := make([]time.Time, 0, count)
	for ; err == nil && len(times) < count && !next.IsZero(); next = wanted.Next(next) {
		times = append(times, next)
	}
	return times, err
}
