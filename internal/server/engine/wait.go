package engine

import (
	"slices"
	"time"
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
	WaitDailyCap    WaitReason = "DAILY_CAP"
	WaitQuota       WaitReason = "QUOTA"
	WaitDependency  WaitReason = "DEPENDENCY"
	WaitChildren    WaitReason = "CHILDREN"
	WaitReview      WaitReason = "REVIEW"
)

// Wait is why no agent has an execution yet and, if that is known, until when.
type Wait struct {
	Reason WaitReason
	Until  *time.Time
	// nobodyThere is whether no bot or runner could do the work. Otherwise the execution merely waits for its turn.
	nobodyThere bool
}

// IsWaiting reports whether the execution has a Wait.
func (e *Execution) IsWaiting() bool { return !e.Claimed() && e.Status == InProgress }

// delay returns the wait that only time ends, or nil if the execution has none. Of several, it returns the longest.
// cappedUntil is when a daily cap next lets its bot start work, or zero.
func (e *Execution) delay(bot *Bot, cappedUntil, now time.Time) *Wait {
	switch notBefore := timeOrZero(e.NotBefore); {
	case cappedUntil.After(later(later(now, notBefore), timeOrZero(bot.HeldUntil))):
		return &Wait{Reason: WaitDailyCap, Until: &cappedUntil}
	case bot.HeldAt(later(now, notBefore)):
		return &Wait{Reason: WaitQuota, Until: bot.HeldUntil}
	case notBefore.After(now):
		return &Wait{Reason: WaitRetry, Until: e.NotBefore}
	}
	return nil
}

// WaitOf says why an execution waits for an agent, given its bot and all of the bot's runners. It is nil if the execution does not wait.
func (w Workload) WaitOf(e *Execution, bot *Bot, runners []*Runner, cappedUntil, now time.Time) *Wait {
	switch delay := e.delay(bot, cappedUntil, now); {
	case !e.IsWaiting():
		return nil
	case e.Trigger == TriggerReview:
		return &Wait{Reason: WaitReview}
	case e.AwaitsChildren():
		return &Wait{Reason: WaitChildren}
	case e.AwaitsTasks():
		return &Wait{Reason: WaitDependency}
	case e.OfferedAt != nil:
		return &Wait{Reason: WaitBot} // if the bot never answers, the failed call ends the execution
	case delay != nil:
		return delay
	case w.isFull(bot):
		return &Wait{Reason: WaitConcurrency}
	case len(runners) == 0:
		return &Wait{Reason: WaitBot, nobodyThere: w.working[bot.ID] == 0}
	}
	eligible := slices.DeleteFunc(slices.Clone(runners), func(r *Runner) bool { return !r.IsOnline(now) || e.RunnerID != "" && r.ID != e.RunnerID })
	fitsUnder := func(load Workload) bool {
		return slices.ContainsFunc(eligible, func(r *Runner) bool { return load.capacityOf(r).Fits(e) })
	}
	switch {
	case len(eligible) == 0:
		return &Wait{Reason: WaitRunner, nobodyThere: true}
	case !fitsUnder(w):
		return &Wait{Reason: WaitProject, nobodyThere: !fitsUnder(Workload{})}
	}
	return &Wait{Reason: WaitBot, nobodyThere: true}
}
