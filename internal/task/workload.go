package task

import (
	"context"
	"slices"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/account"
	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/id"
)

// workload is what some bots have claimed and not finished. It decides both
// whether a claim succeeds and what waitingFor says, so the two agree.
type workload struct {
	working map[id.ID]int // by bot
	busy    map[directory]bool
}

// directory is one project on one runner. It runs one execution at a time, beside those that have worktrees.
type directory struct {
	runnerID id.ID
	project  string
}

func workloadOf(ctx context.Context, conn bun.IDB, botIDs ...id.ID) (workload, error) {
	groups, err := db.All[struct {
		BotID, RunnerID id.ID
		Project         string
		Worktree        bool
		Working         int
	}](ctx, conn.NewSelect().Table("executions").
		ColumnExpr("bot_id, runner_id, project, worktree, count(working_since) AS working").
		Where("bot_id IN (?) AND started_at IS NOT NULL AND completed_at IS NULL", bun.List(botIDs)).
		Group("bot_id", "runner_id", "project", "worktree"))
	load := workload{working: map[id.ID]int{}, busy: map[directory]bool{}}
	for _, g := range groups {
		load.working[g.BotID] += g.Working
		if !g.Worktree {
			load.busy[directory{g.RunnerID, g.Project}] = true
		}
	}
	return load, err
}

// fills reports whether the bot has no slot left.
func (w workload) fills(bot *account.Bot) bool { return w.working[bot.ID] >= bot.MaxConcurrency }

func (w workload) offerOf(r *account.Runner) offer {
	free := slices.DeleteFunc(slices.Clone(r.Projects), func(project string) bool { return w.busy[directory{r.ID, project}] })
	return offer{
		runnerID:   r.ID,
		inPlace:    places{projects: free, noProject: len(free) > 0 || len(r.Projects) == 0},
		inWorktree: places{projects: r.Projects, noProject: true},
	}
}
