package task

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/account"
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
	load, err := workloadOf(ctx, s.db, botIDs...)
	if err != nil {
		return nil, err
	}

	for _, e := range waiting {
		online, hasRunners := runners[e.BotID]
		if e.RunnerID != "" {
			online = slices.DeleteFunc(slices.Clone(online), func(r *account.Runner) bool { return r.ID != e.RunnerID })
		}
		reason := WaitBot
		switch {
		case load.fills(bots[e.BotID]):
			reason = WaitConcurrency
		case hasRunners && len(online) == 0:
			reason = WaitRunner
		case hasRunners && !slices.ContainsFunc(online, func(r *account.Runner) bool { return load.offerOf(r).fits(e) }):
			reason = WaitProject
		}
		reasons[e.ID] = &reason
	}
	return reasons, nil
}
