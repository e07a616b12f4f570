package task

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/account"
	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/id"
)

// WaitReason is why no agent has an execution yet.
type WaitReason string

// The reasons.
const (
	WaitBot         WaitReason = "BOT"
	WaitRunner      WaitReason = "RUNNER"
	WaitProject     WaitReason = "PROJECT"
	WaitConcurrency WaitReason = "CONCURRENCY"
)

// directory is one project on one runner. It runs one execution at a time.
type directory struct {
	runnerID id.ID
	project  string
}

// WaitReasons returns the reason for each of the executions that waits for an agent.
// It is worked out on reading, so it cannot go stale.
func (s *Service) WaitReasons(ctx context.Context, executions []*Execution) (map[id.ID]*WaitReason, error) {
	waiting := slices.DeleteFunc(slices.Clone(executions), func(e *Execution) bool { return !e.claimable() })
	reasons := make(map[id.ID]*WaitReason, len(waiting))
	if len(waiting) == 0 {
		return reasons, nil
	}
	botIDs := make([]id.ID, len(waiting))
	for i, e := range waiting {
		botIDs[i] = e.BotID
	}
	bots, err := s.accounts.NamedBots(ctx, botIDs)
	if err != nil {
		return nil, err
	}
	runners, err := s.accounts.OnlineRunners(ctx, botIDs)
	if err != nil {
		return nil, err
	}
	others, err := db.All[Execution](ctx, underWay(s.db, botIDs...).Column("bot_id", "runner_id", "project", "working_since"))
	if err != nil {
		return nil, err
	}
	working, busy := map[id.ID]int{}, map[directory]bool{}
	for _, e := range others {
		busy[directory{e.RunnerID, e.Project}] = true
		if e.WorkingSince != nil {
			working[e.BotID]++
		}
	}

	for _, e := range waiting {
		online, hasRunners := runners[e.BotID]
		reason := WaitBot
		switch {
		case working[e.BotID] >= bots[e.BotID].MaxConcurrency:
			reason = WaitConcurrency
		case hasRunners && len(online) == 0:
			reason = WaitRunner
		case hasRunners && !hasFreeDirectory(online, e.Project, busy):
			reason = WaitProject
		}
		reasons[e.ID] = &reason
	}
	return reasons, nil
}

func hasFreeDirectory(runners []*account.Runner, wanted string, busy map[directory]bool) bool {
	for _, r := range runners {
		if len(r.Projects) == 0 && wanted == "" {
			return true
		}
		for _, project := range r.Projects {
			if (wanted == "" || wanted == project) && !busy[directory{r.ID, project}] {
				return true
			}
		}
	}
	return false
}
