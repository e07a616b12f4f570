package task

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/errand/errand/internal/base/id"
)

const (
	defaultMaxAttempts = 3
	maxMaxAttempts     = 100

	firstBackoff = 5 * time.Second
	maxBackoff   = 10 * time.Minute
	// maxWait bounds what a wrong retryAt can cost. It leaves room for a weekly quota.
	maxWait = 8 * 24 * time.Hour
)

// backoff is the wait after a failed attempt. The jitter keeps what failed together from coming back together.
func backoff(attempt int) time.Duration {
	base := doubled(attempt - 1)
	return min(base+rand.N(base/5), maxBackoff).Truncate(time.Millisecond) //nolint:gosec // jitter is no secret
}

func doubled(times int) time.Duration { return min(firstBackoff<<min(times, 10), maxBackoff) }

// waitUntil returns the end of a wait that lasts until a failure's retryAt, but at least for some time.
func (c *change) waitUntil(failure *Failure, atLeast time.Duration) time.Time {
	return c.Now.Add(min(max(orNever(failure.RetryAt).Sub(c.Now), atLeast), maxWait))
}

// RetriesOf returns the attempt after each execution that has one.
func (s *Service) RetriesOf(ctx context.Context, executionIDs []id.ID) (map[id.ID]*Execution, error) {
	return oneEach(ctx, s, whereIn(executionsOf, "retry_of_id", executionIDs), func(e *Execution) id.ID { return e.RetryOfID })
}

// deservesRetry reports whether the execution that has just ended gets another attempt.
func (c *change) deservesRetry(ctx context.Context) (bool, error) {
	run := c.run
	if run.Status != Failed || run.ranToEnd() || !run.Error.spentQuota() && (!run.Error.Retryable || run.Attempt >= c.task.MaxAttempts) {
		return false, nil
	}
	return c.botIsActive(ctx, run.BotID)
}

// retry creates the next attempt at the prompt of the execution that has just failed. It takes over all that was
// that one's: its pretask, its subtask, its attachments, the messages that its agent never read, and its pause.
func (c *change) retry(ctx context.Context, paused bool) error {
	failed := c.run
	if err := c.useSession(ctx, failed.SessionID); err != nil {
		return err
	}
	words, err := c.wordingOfRun(ctx)
	if err != nil {
		return err
	}
	next := &Execution{
		Trigger: Retried, RetryOfID: failed.ID, FirstAttemptID: failed.FirstAttemptID, Attempt: failed.Attempt,
		PretaskID: failed.PretaskID, RevertsID: failed.RevertsID, SubtaskID: failed.SubtaskID, Pushed: failed.Pushed,
	}
	if !failed.Error.spentQuota() { // for which it is the bot that waits
		next.Attempt++
		next.NotBefore = new(c.waitUntil(failed.Error, backoff(failed.Attempt)))
	}
	if err := c.insertExecution(ctx, next, words); err != nil {
		return err
	}
	if paused {
		next.Status = Paused
	}
	_, err = c.ExecContext(ctx, `
		WITH moved AS (UPDATE messages SET execution_id = ?1 WHERE execution_id = ?0 AND `+unread+` RETURNING id),
		attached AS (UPDATE files SET execution_id = ?1 WHERE attached_to IN (SELECT id FROM moved))
		UPDATE pretasks SET execution_id = ?1 WHERE id = ?2`, failed.ID, next.ID, string(next.PretaskID))
	if err != nil {
		return err
	}
	if err := c.reattach(ctx, failed.ID); err != nil {
		return err
	}
	return c.enforceBudget(ctx)
}

// continueSubtask hands the subtask of the attempt before to the retry that has just been claimed.
func (c *change) continueSubtask(ctx context.Context) error {
	_, err := c.ExecContext(ctx, "UPDATE subtasks SET execution_id = ?, is_diff_final = false WHERE id = ?", c.run.ID, c.run.SubtaskID)
	return err
}
