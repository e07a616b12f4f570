package task

import (
	"context"
	"errors"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/webhook/botcall"
)

// A webhook bot can finish an execution while the server has no answer to a message that it sent there. The bot may have
// acted on it, so the message is not queued. Its call goes on under the same key, and the answer decides.

// errMessageUnanswered is a finish that came before the bot's answer to a message was recorded.
var errMessageUnanswered = errors.New("the bot has not answered a message")

// patiently runs a finish that waits a moment for that answer, so that a message which the bot did not take still runs next.
// After a while it goes ahead, since the bot may be finishing before it answers.
func (s *Service) patiently(ctx context.Context, executionID id.ID, finish func(waits bool) (*Execution, error)) (*Execution, error) {
	const firstPause = 10 * time.Millisecond
	for pause := firstPause; ; pause *= 2 {
		run, err := finish(pause < 2*time.Second)
		if !errors.Is(err, errMessageUnanswered) {
			return run, err
		}
		if pause == firstPause {
			if err := s.db.Transact(ctx, func(tx *db.Tx) error { return botcall.RetryNow(ctx, tx, s.jobs, executionID) }); err != nil {
				return nil, err
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// unansweredMessage returns the id of the message that was sent to the execution's webhook bot without a final answer, if any.
// When it is not the bot that ends the execution there is none, since the bot is then told to stop at once.
func (c *change) unansweredMessage(ctx context.Context) (id.ID, error) {
	if c.run.OfferedAt == nil || c.caller.ActorID != c.run.BotID {
		return "", nil
	}
	return botcall.Unanswered(ctx, c.Tx, c.run.ID, botcall.Message)
}

// undecidedMessage selects a call's message if it is unread, still with the call's execution, and not in a queue.
func undecidedMessage(conn bun.IDB, call botcall.Call) *bun.SelectQuery {
	return db.Select[Message](conn, call.WorkspaceID).Where("id = ? AND execution_id = ?", call.AboutID, call.ExecutionID).
		Where(unread).Where("NOT EXISTS (SELECT FROM pretasks WHERE message_id = ?)", call.AboutID)
}

// settleMessage records whether the bot took a message. One that it did not take is queued, by the end of the
// execution or, if that is over, now.
func (s *Service) settleMessage(ctx context.Context, call botcall.Call, taken bool) error {
	_, err := s.transact(ctx, auth.Caller{WorkspaceID: call.WorkspaceID, ActorID: call.BotID}, func(c *change) error {
		if found, err := c.lockOwnerOf(ctx, call.ExecutionID); !found || err != nil {
			return err
		}
		m, err := db.One[Message](ctx, undecidedMessage(c, call))
		switch {
		case m == nil:
			return err
		case taken:
			return c.markDelivered(ctx, m)
		case c.run.finished():
			return c.queueLate(ctx, m)
		}
		return botcall.Drop(ctx, c.Tx, s.jobs, call) // in this transaction, or a finish could take the call for unanswered
	})
	return err
}
