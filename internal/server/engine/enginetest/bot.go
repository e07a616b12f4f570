package enginetest

import (
	"cmp"
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/record"
)

// PullBot is the kind of bot that claims its work.
const PullBot engine.BotKind = "PULL"

// AddBot adds a bot with no instructions.
func (w *World) AddBot(kind engine.BotKind, maxConcurrency int) id.ID {
	bot := &engine.Bot{Row: w.newRow(id.Bot), Name: "bot", Kind: kind, MaxConcurrency: maxConcurrency, CreatedAt: w.Now}
	w.put(bot)
	return bot.ID
}

// SetInstructions saves a new version of a bot's or a task's instructions.
func (w *World) SetInstructions(ownerID id.ID, content string) {
	w.documents[ownerID] = engine.Instructions{VersionID: w.NewID(id.DocumentVersion), Content: content}
}

// BotActor returns a bot that shows its own token.
func (w *World) BotActor(botID id.ID) engine.Actor {
	return engine.Actor{WorkspaceID: w.Person.WorkspaceID, ID: botID}
}

// AddRunner adds a runner that is online. Each project is a folder of its own, and a checkout of the repository that has the project's name.
func (w *World) AddRunner(botID id.ID, projects ...string) id.ID {
	r := &engine.Runner{Row: w.newRow(id.Runner), BotID: botID, Projects: projects, LastSeenAt: w.Now}
	for _, project := range projects {
		r.Folders = append(r.Folders, engine.Folder{Project: project, Key: string(r.ID) + "/" + project, Repository: project})
	}
	w.put(r)
	return r.ID
}

// Announce records that a runner is online, with other folders if any are given.
func (w *World) Announce(runnerID id.ID, folders ...engine.Folder) {
	r := *Get[engine.Runner](w, runnerID)
	if r.LastSeenAt = w.Now; len(folders) > 0 {
		r.Projects, r.Folders = nil, folders
		for _, folder := range folders {
			r.Projects = append(r.Projects, folder.Project)
		}
	}
	w.put(&r)
}

// ArchiveBot archives a bot, and sets the job that stops its work and its schedules.
func (w *World) ArchiveBot(botID id.ID) {
	bot := *w.Bot(botID)
	bot.ArchivedAt = new(w.Now)
	w.put(&bot)
	w.jobs.set(engine.Job{Kind: stopBotJob, Subject: botID, DueAt: w.Now})
}

// ReleaseBotHold ends a bot's hold for a spent quota, and sets the job that dispatches its work.
func (w *World) ReleaseBotHold(botID id.ID) {
	bot := *w.Bot(botID)
	bot.HeldUntil = nil
	w.put(&bot)
	w.jobs.set(engine.Job{Kind: resumeBotJob, Subject: botID, DueAt: w.Now})
}

// Claim gives a bot one execution, or nil if there is no work for it.
func (w *World) Claim(botID id.ID, in engine.ClaimRequest) (*engine.Execution, error) {
	if err := in.Check(); err != nil {
		return nil, err
	}
	bot, parts := w.BotActor(botID), []engine.Key{engine.Bots.Key(botID), engine.Runners.Key(in.RunnerID), engine.Workloads.Key(botID), engine.BotCaps.Key(botID)}
	var plan engine.ClaimPlan
	err := w.apply(bot, "", func(c *engine.Change) (err error) {
		plan, err = c.PlanClaim(in)
		return err
	}, parts...)
	if earlier := w.Execution(plan.Earlier); err != nil || earlier != nil {
		return earlier, err
	}
	if in.ExecutionID != "" {
		if e := w.Execution(in.ExecutionID); e == nil || e.BotID != botID {
			return nil, fault.NotFound("executionId", id.Execution, in.ExecutionID)
		}
		if err := w.onExecution(bot, in.ExecutionID, func(c *engine.Change, e *engine.Execution) error { return c.Claim(e, in) }); err != nil {
			return nil, err
		}
		return w.Execution(in.ExecutionID), nil
	}
	oldest := w.findOldest(botID, plan.Capacity)
	if oldest == nil {
		return nil, nil
	}
	err = w.onExecution(bot, oldest.ID, func(c *engine.Change, e *engine.Execution) error {
		c.ClaimIfFree(e, in) // it is free, since nothing runs between the search and the claim
		return nil
	}, parts[1], engine.Sessions.Key(oldest.SessionID), engine.ExecutionPrompts.Key(oldest.ID))
	return w.Execution(oldest.ID), err
}

// findOldest returns a bot's oldest waiting execution that fits, provided that any which fits is dispatched.
func (w *World) findOldest(botID id.ID, capacity *engine.Capacity) (oldest *engine.Execution) {
	for _, e := range w.Unfinished(botID) {
		if capacity != nil && e.Claimable() && e.NotBefore == nil && e.OfferedAt == nil && capacity.Fits(e) {
			if oldest = cmp.Or(oldest, e); e.DispatchedAt != nil {
				return oldest
			}
		}
	}
	return nil
}

// Wait says why no agent has an execution, and is nil if it does not wait for one.
func (w *World) Wait(executionID id.ID) *engine.Wait {
	e := w.Execution(executionID)
	return w.workload(e.BotID).WaitOf(e, w.Bot(e.BotID), w.runners(e.BotID), w.cappedUntil(e.BotID), w.Now)
}

func (w *World) runners(botID id.ID) []*engine.Runner {
	runners := list[engine.Runner](w, runnersOfBot, botID)
	slices.SortStableFunc(runners, func(a, b *engine.Runner) int { return b.LastSeenAt.Compare(a.LastSeenAt) })
	return runners
}

func (w *World) workload(botID id.ID) engine.Workload {
	var groups []*engine.WorkGroup
	for _, e := range w.Unfinished(botID) {
		if e.Claimed() || e.RetryOfID != "" || e.OfferedAt != nil || e.KeepsFolder {
			groups = append(groups, &engine.WorkGroup{
				Progress: e.Progress(), BotID: botID, RunnerID: e.RunnerID, Project: e.Project, FolderKey: e.FolderKey, Worktree: e.Worktree, Count: 1,
			})
		}
	}
	return engine.NewWorkload(groups)
}

func (w *World) newRow(kind id.Kind) record.Row {
	return record.Row{ID: w.NewID(kind), WorkspaceID: w.Person.WorkspaceID}
}
