package engine

import (
	"time"

	"github.com/errand/errand/internal/base/backoff"
)

// maxWait bounds what a wrong retryAt can cost. It leaves room for a weekly quota.
const maxWait = 8 * 24 * time.Hour

var retryBackoff = backoff.Exponential{First: 5 * time.Second, Max: 10 * time.Minute}

// shouldRetry reports whether an execution that has just ended gets another attempt.
func (c *Change) shouldRetry(e *Execution) bool {
	if e.Status != Failed || e.ranToEnd() {
		return false
	}
	return (e.Error.IsSpentQuota() || e.Error.Retryable && e.Attempt < c.task.MaxAttempts) && c.isBotActive(e.BotID)
}

// retry creates the next attempt at a failed execution's prompt. That takes over
// the pretask, the subtask, the attachments, the messages that the agent never read, and a pause.
func (c *Change) retry(failed *Execution, wasPaused bool) error {
	c.need(ExecutionPrompts.Key(failed.ID), Attachments.Key(failed.ID), UnreadMessages.Key(failed.ID), Pretasks.Key(failed.PretaskID))
	next := &Execution{
		Trigger: TriggerRetry, RetryOfID: failed.ID, FirstAttemptID: failed.FirstAttemptID, Attempt: failed.Attempt,
		PretaskID: failed.PretaskID, RevertsID: failed.RevertsID, SubtaskID: failed.SubtaskID, IsWebhook: failed.IsWebhook,
		CheckedID: failed.CheckedID, FixAttempt: failed.FixAttempt, Landing: failed.Landing, MergesBase: failed.MergesBase, Condition: failed.Condition,
		// If the runner was lost while it ran the checks, the agent must not get the prompt a second time.
		ChecksOnly: failed.ChecksOnly || failed.CheckStage == checksStarted && failed.RunnerID != "" && !failed.kind().isLanding,
	}
	if next.ChecksOnly {
		next.Summary, next.ChangedNothing, next.ChangedTests = failed.Summary, failed.ChangedNothing, failed.ChangedTests
	}
	if !failed.Error.IsSpentQuota() { // after a spent quota the whole bot waits, and no attempt is used up
		next.Attempt++
		next.NotBefore = new(c.retryTime(failed.Error, c.jittered(retryBackoff.After(failed.Attempt))))
	}
	c.addExecution(c.Session(failed.SessionID), next, c.promptOf(failed))
	if c.inheritChecks(failed, next, next.ChecksOnly); next.ChecksOnly {
		next.CheckStage = failed.CheckStage
	}
	c.copyAttachments(failed.ID, next)
	return c.handOver(failed, next, wasPaused)
}

// handOver gives the execution that continues a prompt the pretask, the unread messages and any pause of the one that has ended.
func (c *Change) handOver(ended, next *Execution, wasPaused bool) error {
	if wasPaused {
		next.Status = Paused
	}
	if p := get(c, Pretasks, next.PretaskID); p != nil {
		p.ExecutionID = next.ID
	}
	c.moveUnreadMessages(ended, next)
	return c.enforceLimits(next)
}

// jittered lengthens a wait by up to a fifth, so that executions which failed together do not retry together.
func (c *Change) jittered(wait time.Duration) time.Duration {
	return min(wait+time.Duration(c.Jitter*float64(wait/5)), retryBackoff.Max).Truncate(time.Millisecond)
}

// retryTime returns a failure's retryAt, but no sooner than after a minimum wait.
func (c *Change) retryTime(failure *Failure, atLeast time.Duration) time.Time {
	return c.Now.Add(min(max(timeOrZero(failure.RetryAt).Sub(c.Now), atLeast), maxWait))
}

// holdForQuota keeps all of a bot's new work from starting until its quota is reset. If that time has
// already passed, the hold grows with each repeat, or a bot with a slow clock would be asked every few seconds.
func (c *Change) holdForQuota(e *Execution, failure *Failure) {
	failures := 1
	if !failure.RetryAt.After(c.Now) {
		failures += read(c, QuotaRetries, e.ID)
	}
	bot := get(c, Bots, e.BotID)
	wasHeld := bot.HeldAt(c.Now)
	bot.HeldUntil = new(later(timeOrZero(bot.HeldUntil), c.retryTime(failure, retryBackoff.After(failures))))
	if !wasHeld {
		c.emit(e, BotHeld, Facts{Until: *bot.HeldUntil})
	}
}
