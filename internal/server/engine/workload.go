package engine

import (
	"slices"

	"github.com/errand/errand/internal/base/id"
)

// Workload is the work that some bots have begun and not finished. It decides
// both whether a claim succeeds and what waitingFor says, so the two agree.
type Workload struct {
	// working counts the concurrency slots in use, by bot.
	working map[id.ID]int
	busy    map[folderUse]bool
	// reserved hold the half-done work of a retry that waits, or of a queue between two of its prompts.
	// Other work there would end up in their diffs.
	reserved map[folderUse]bool
}

// folderUse is one project on one runner. It runs one execution at a time, besides those that have worktrees.
type folderUse struct {
	runnerID id.ID
	project  string
	// key is the folder's, or empty if that is unknown. Work that waits for a missing folder does not block another of the same name.
	key string
}

// WorkGroup counts unfinished executions that are alike. Only those count that are claimed,
// are offered to a webhook bot, are a retry, or keep their folder.
type WorkGroup struct {
	Progress
	BotID, RunnerID    id.ID
	Project, FolderKey string
	Worktree           bool
	Count              int
}

// Progress is how far an execution has come with its bot.
type Progress struct {
	Status                    Status
	Offered, Claimed, Working bool
}

// Progress returns how far the execution has come.
func (e *Execution) Progress() Progress {
	return Progress{Status: e.Status, Offered: e.OfferedAt != nil, Claimed: e.Claimed(), Working: e.WorkingSince != nil}
}

// usesSlot reports whether the execution counts against its bot's maxConcurrency.
func (p Progress) usesSlot() bool {
	return p.Working || p.Offered && !p.Claimed && p.Status == InProgress
}

// NewWorkload sums up groups of executions.
func NewWorkload(groups []*WorkGroup) Workload {
	w := Workload{working: map[id.ID]int{}, busy: map[folderUse]bool{}, reserved: map[folderUse]bool{}}
	for _, g := range groups {
		if g.usesSlot() {
			w.working[g.BotID] += g.Count
		}
		switch folder := (folderUse{g.RunnerID, g.Project, g.FolderKey}); {
		case g.Worktree:
		case g.Claimed:
			w.busy[folder] = true
		default:
			w.reserved[folder] = true
		}
	}
	return w
}

// isFull reports whether the bot has no concurrency slot left.
func (w Workload) isFull(bot *Bot) bool { return w.working[bot.ID] >= bot.MaxConcurrency }

func (w Workload) capacityOf(r *Runner) Capacity {
	offered := ProjectSet{Names: r.Projects, None: true}
	free := offered.without(r, w.busy)
	return Capacity{RunnerID: r.ID, Folders: r.Folders, InPlace: free.without(r, w.reserved), Continuing: free, InWorktree: offered}
}

// without leaves out a runner's folders that are taken, and those that overlap them.
// Work that names no project still fits if a folder is left, or if the runner has none.
func (p ProjectSet) without(r *Runner, taken map[folderUse]bool) ProjectSet {
	isTaken := func(project string) bool {
		return taken[folderUse{r.ID, project, ""}] || taken[folderUse{r.ID, project, r.Folders.Of(project).Key}]
	}
	left := slices.DeleteFunc(slices.Clone(p.Names), func(project string) bool {
		return isTaken(project) || slices.ContainsFunc(r.Folders.Of(project).Overlaps, isTaken)
	})
	return ProjectSet{Names: left, None: p.None && (len(left) > 0 || len(p.Names) == 0)}
}
