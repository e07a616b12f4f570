package task

import (
	"context"
	"errors"
	"time"

	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/task/store"
	"github.com/errand/errand/internal/server/webhook/botcall"
)

const (
	firstAnswerWait = 10 * time.Millisecond
	// lastAnswerWait ends the waiting, because the bot may be finishing before it answers.
	lastAnswerWait = 2 * time.Second
)

// Finish ends an execution as its bot says, and starts whatever runs next. Repeating the same finish succeeds.
//
// If a webhook bot has not answered a message yet, Finish waits a moment for that, so that a message which the bot refuses still runs next.
func (s *Service) Finish(ctx context.Context, in engine.Result) (*engine.Execution, error) {
	for wait := firstAnswerWait; ; wait *= 2 {
		e, err := s.finish(ctx, in, wait < lastAnswerWait)
		if !errors.Is(err, engine.ErrMessageUnanswered) {
			return e, err
		}
		if wait == firstAnswerWait {
			if err := s.db.Transact(ctx, func(tx *db.Tx) error { return botcall.RetryNow(ctx, tx, s.jobs, in.ExecutionID) }); err != nil {
				return nil, err
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (s *Service) finish(ctx context.Context, in engine.Result, awaitAnswer bool) (e *engine.Execution, err error) {
	caller, err := auth.Bot(ctx)
	if err != nil {
		return nil, err
	}
	profile := store.ForFailure
	if engine.Status(in.Outcome) == engine.Completed {
		profile = store.ForFinish
	}
	err = s.store.Transact(ctx, caller, func(tx *store.Tx) error {
		if in.Error.IsSpentQuota() { // which puts the whole bot on hold
			tx.LockBot()
		}
		if err := lockForReport(ctx, tx, caller, in.ExecutionID, profile); err != nil {
			return err
		}
		return tx.Apply(ctx, func(c *engine.Change) (err error) {
			if e, err = c.BeginReport(in.ExecutionID); err != nil {
				return err
			}
			return c.Finish(e, in, awaitAnswer)
		})
	})
	return orNone(e, err)
}
