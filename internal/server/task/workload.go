package task

import (
	"context"
	"slices"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/infra/db"
)

// workload is what some bots have begun and not finished. It decides both
// whether a claim succeeds and what waitingFor says, so the two agree.
type workload struct {
	working map[id.ID]int // by bot
	busy    map[directory]bool
	// reserved hold the half-done work of a retry that waits, or of a queue between two of its prompts.
	// Other work there would land in their diffs.
	reserved map[directory]bool
}

// directory is one project on one runner. It runs one execution at a time, beside those that have worktrees.
type directory struct {
	runnerID id.ID
	project  string
	// key is its folder's, and empty if that is unknown. Work that waits for an absent folder holds no other.
	key string
}

// stage is how far an execution has come with its bot.
type stage struct {
	Status                    Status
	Offered, Claimed, Working bool
}

func (e *Execution) stage() stage {
	return stage{Status: e.Status, Offered: e.OfferedAt != nil, Claimed: e.claimed(), Working: e.WorkingSince != nil}
}

// holdsSlot reports whether the execution counts against its bot's maxConcurrency.
func (s stage) holdsSlot() bool {
	return s.Working || s.Offered && !s.Claimed && s.Status == InProgress
}

func workloadOf(ctx context.Context, conn bun.IDB, botIDs ...id.ID) (workload, error) {
	groups, err := db.All[struct {
		stage
		BotID, RunnerID    id.ID
		Project, FolderKey string
		Worktree           bool
		Count              int
	}](ctx, conn.NewSelect().Table("executions").
		ColumnExpr("status, offered_at IS NOT NULL AS offered, started_at IS NOT NULL AS claimed, working_since IS NOT NULL AS working").
		ColumnExpr("bot_id, runner_id, project, folder_key, worktree, count(*) AS count").
		Where("begun_by IN (?0) OR keeps_folder AND started_at IS NULL AND completed_at IS NULL AND bot_id IN (?0)", bun.List(botIDs)).
		Group("bot_id", "runner_id", "project", "folder_key", "worktree", "status", "offered", "claimed", "working"))
	load := workload{working: map[id.ID]int{}, busy: map[directory]bool{}, reserved: map[directory]bool{}}
	for _, g := range groups {
		if g.holdsSlot() {
			load.working[g.BotID] += g.Count
		}
		switch at := (directory{g.RunnerID, g.Project, g.FolderKey}); {
		case g.Worktree:
		case g.Claimed:
			load.busy[at] = true
		default:
			load.reserved[at] = true
		}
	}
	return load, err
}

// fills reports whether the bot has no slot left.
func (w workload) fills(bot *account.Bot) bool { return w.working[bot.ID] >= bot.MaxConcurrency }

func (w workload) offerOf(r *account.Runner) offer {
	offered := places{projects: r.Projects, noProject: true}
	free := offered.without(r, w.busy)
	return offer{runnerID: r.ID, folders: r.Folders, inPlace: free.without(r, w.reserved), retryInPlace: free, inWorktree: offered}
}

// without leaves out some of a runner's directories, and those that overlap them. Work that names no project needs one to be left, if there were any.
func (p places) without(r *account.Runner, taken map[directory]bool) places {
	isTaken := func(project string) bool {
		return taken[directory{r.ID, project, ""}] || taken[directory{r.ID, project, r.Folders.Of(project).Key}]
	}
	left := slices.DeleteFunc(slices.Clone(p.projects), func(project string) bool {
		return isTaken(project) || slices.ContainsFunc(r.Folders.Of(project).Overlaps, isTaken)
	})
	return places{projects: left, noProject: p.noProject && (len(left) > 0 || len(p.projects) == 0)}
}
