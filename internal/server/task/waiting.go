package task

import (
	"context"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
)

// WaitReason is why no agent has an execution yet.
type WaitReason string

// The reasons.
const (
	WaitBot         WaitReason = "BOT"
	WaitRunner      WaitReason = "RUNNER"
	WaitProject     WaitReason = "PROJECT"
	WaitConcurrency WaitReason = "CONCURRENCY"
	WaitRetry       WaitReason = "RETRY_DELAY"
	WaitQuota       WaitReason = "QUOTA"
)

// Wait is why no agent has an execution yet and, if that is known, until when.
type Wait struct {
	Reason WaitReason
	Until  *time.Time
	// absence is whether nobody is there to do it, as against its turn not having come.
	absence bool
}

// delay returns the wait that only time ends, or nil if the execution has none. Of two, it is the longer.
func (e *Execution) delay(bot *account.Bot, now time.Time) *Wait {
	switch notBefore := orNever(e.NotBefore); {
	case bot.HeldAt(later(now, notBefore)):
		return &Wait{Reason: WaitQuota, Until: bot.HeldUntil}
	case notBefore.After(now):
		return &Wait{Reason: WaitRetry, Until: e.NotBefore}
	}
	return nil
}

// Waits returns the wait of each of the executions that waits for an agent.
// It is worked out on reading, so it cannot go stale.
func (s *Service) Waits(ctx context.Context, executions []*Execution) (map[id.ID]*Wait, error) {
	waiting := slices.DeleteFunc(slices.Clone(executions), func(e *Execution) bool { return !e.claimable() })
	waits := make(map[id.ID]*Wait, len(waiting))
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
		switch delay := e.delay(bots[e.BotID], s.db.Now()); {
		case e.OfferedAt != nil:
			waits[e.ID] = &Wait{Reason: WaitBot} // its call ends it, if nothing answers
		case delay != nil:
			waits[e.ID] = delay
		case load.fills(bots[e.BotID]):
			waits[e.ID] = &Wait{Reason: WaitConcurrency}
		case hasRunners:
			waits[e.ID] = load.waitAmong(online, e)
		default:
			waits[e.ID] = &Wait{Reason: WaitBot, absence: load.working[e.BotID] == 0}
		}
	}
	return waits, nil
}

// waitAmong says why none of a bot's online runners has taken an execution.
func (w workload) waitAmong(online []*account.Runner, e *Execution) *Wait {
	online = slices.DeleteFunc(slices.Clone(online), func(r *account.Runner) bool { return e.RunnerID != "" && r.ID != e.RunnerID })
	fitsUnder := func(load workload) bool {
		return slices.ContainsFunc(online, func(r *account.Runner) bool { return load.offerOf(r).fits(e) })
	}
	switch {
	case len(online) == 0:
		return &Wait{Reason: WaitRunner, absence: true}
	case !fitsUnder(w):
		return &Wait{Reason: WaitProject, absence: !fitsUnder(workload{})}
	}
	return &Wait{Reason: WaitBot, absence: true}
}
