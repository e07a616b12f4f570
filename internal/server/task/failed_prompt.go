package task

import (
	"context"
	"slices"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
)

// A prompt that does not complete waits in its queue as a pretask, whether it was a task's first, a typed or a queued
// one. It runs again only when a person retries it or lets the queue go on.

// FailedPrompts returns, for each session, the pretask that RetryPrompt and SkipPrompt act on.
func (s *Service) FailedPrompts(ctx context.Context, sessionIDs []id.ID) (map[id.ID]*Pretask, error) {
	return oneEach(ctx, s, func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		pending := where(whereIn(pretasksOf, "session_id", sessionIDs), "status", Waiting)
		return inQueue(pending(conn, caller).Where("failed").DistinctOn("session_id").Order("session_id"))
	}, sessionOfPretask)
}

// failed returns the first pretask that waits because it did not complete, or nil.
func (q queue) failed() *Pretask {
	if i := slices.IndexFunc(q, func(p *Pretask) bool { return p.Failed && p.Status == Waiting }); i >= 0 {
		return q[i]
	}
	return nil
}

// RetryPrompt lifts a hold, and runs the prompt that did not complete again.
func (s *Service) RetryPrompt(ctx context.Context, sessionID id.ID, idempotencyKey string) (*Session, error) {
	return s.actOnFailedPrompt(ctx, sessionID, "retry", idempotencyKey, (*change).retryPrompt)
}

// SkipPrompt takes the prompt that did not complete out of its queue, which then goes on.
func (s *Service) SkipPrompt(ctx context.Context, sessionID id.ID, idempotencyKey string) (*Session, error) {
	return s.actOnFailedPrompt(ctx, sessionID, "skip", idempotencyKey, (*change).skipPrompt)
}

func (s *Service) actOnFailedPrompt(
	ctx context.Context, sessionID id.ID, verb, idempotencyKey string, rule func(*change, context.Context, *Pretask) error,
) (*Session, error) {
	return s.actOnSession(ctx, "sessionId", sessionID, func(c *change) error {
		_, err := c.sessionKeys(verb).once(ctx, idempotencyKey, func() (id.ID, error) {
			p, err := c.failedPrompt(ctx)
			if err != nil {
				return "", err
			}
			if p == nil {
				return "", fault.Conflict("there is nothing to %s: no prompt of this session waits after a failure, a timeout or a stop", verb)
			}
			return sessionID, rule(c, ctx, p)
		})
		return err
	})
}

// failedPrompt is queue.failed for the change's session, with the pretask's content.
func (c *change) failedPrompt(ctx context.Context) (*Pretask, error) {
	q, err := c.queue(ctx)
	if p := q.failed(); p != nil {
		return reread[Pretask](ctx, c, p.ID)
	}
	return nil, err
}

func (c *change) retryPrompt(ctx context.Context, p *Pretask) error {
	if err := c.putFirst(ctx, map[id.ID]int{p.ID: -1}); err != nil {
		return err
	}
	return c.runNextPretask(ctx)
}

func (c *change) skipPrompt(ctx context.Context, p *Pretask) error {
	if err := c.completeOutside(ctx, p); err != nil {
		return err
	}
	q, err := c.queue(ctx)
	if err != nil {
		return err
	}
	if c.session.HoldReason.isUnfinishedPrompt() && q.failed() == nil {
		c.session.HoldReason = ""
	}
	return c.advance(ctx)
}

// queueFailedPrompt puts the prompt of the execution that has ended, which was no pretask, at the head of the queue.
func (c *change) queueFailedPrompt(ctx context.Context) error {
	words, err := c.wordingOfRun(ctx)
	if err != nil {
		return err
	}
	first, err := reread[Execution](ctx, c, c.run.FirstAttemptID)
	if err != nil {
		return err
	}
	q, err := c.queue(ctx)
	if err != nil {
		return err
	}
	p := c.newPretask(words.ownText())
	p.ExecutionID, p.Failed, p.FromTask = c.run.ID, true, first.Trigger != Typed || first.madeItsTask()
	return c.insert(ctx, q, 0, []*Pretask{p})
}

// madeItsTask reports whether a typed or queued prompt is the one that became its task's instructions.
func (e *Execution) madeItsTask() bool { return e.Version == 1 }
