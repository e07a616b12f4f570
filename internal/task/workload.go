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

// directory is one project on one runner. It runs one execution at a time.
type directory struct {
	runnerID id.ID
	project  string
}

func workloadOf(ctx context.Context, conn bun.IDB, botIDs ...id.ID) (workload, error) {
	groups, err := db.All[struct {
		BotID, RunnerID id.ID
		Project         string
		Working         int
	}](ctx, conn.NewSelect().Table("executions").
		ColumnExpr("bot_id, runner_id, project, count(working_since) AS working").
		Where("bot_id IN (?) AND started_at IS NOT NULL AND completed_at IS NULL", bun.List(botIDs)).
		Group("bot_id", "runner_id", "project"))
	load := workload{working: map[id.ID]int{}, busy: map[directory]bool{}}
	for _, g := range groups {
		load.working[g.BotID] += g.Working
		load.busy[directory{g.RunnerID, g.Project}] = true
	}
	return load, err
}

// fills reports whether the bot has no slot left.
func (w workload) fills(bot *account.Bot) bool { return w.working[bot.ID] >= bot.MaxConcurrency }

func (w workload) offerOf(r *account.Runner) offer {
	free := slices.DeleteFunc(slices.Clone(r.Projects), func(project string) bool { return w.busy[directory{r.ID, project}] })
	return offer{projects: free, noProject: len(free) > 0 || len(r.Projects) == 0}
}

// offer is the work that someone can run now. fits and narrow are the same rule, in memory and in SQL.
type offer struct {
	projects []string
	// anyProject admits work that names any project, and noProject work that names none.
	anyProject, noProject bool
}

func (o offer) fits(project string) bool {
	if project == "" {
		return o.noProject
	}
	return o.anyProject || slices.Contains(o.projects, project)
}

func (o offer) narrow(q *bun.SelectQuery) *bun.SelectQuery {
	return q.Where("CASE WHEN project IS NULL THEN ? ELSE ? OR project IN (?) END",
		o.noProject, o.anyProject, bun.List(append([]string{""}, o.projects...)))
}
