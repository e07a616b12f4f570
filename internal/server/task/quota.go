package task

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
)

// spentQuota reports whether a failure says that the bot can do nothing until a known time.
func (f *Failure) spentQuota() bool { return f != nil && f.Code == "RATE_LIMITED" && f.RetryAt != nil }

// holdForQuota keeps all of a bot's new work from starting until its quota is reset. A time that
// has passed already costs a backoff that grows, or a bot with a slow clock would be asked every few seconds.
func (c *change) holdForQuota(ctx context.Context, failure *Failure) error {
	var repeats int64
	if !failure.RetryAt.After(c.Now) {
		var err error
		repeats, err = c.NewSelect().Table("executions").
			Where("session_id = ? AND first_attempt_id = ? AND attempt = ? AND id <> ?", c.run.SessionID, c.run.FirstAttemptID, c.run.Attempt, c.run.ID).Count(ctx)
		if err != nil {
			return err
		}
	}
	return account.HoldWork(ctx, c.Tx, c.run.BotID, c.waitUntil(failure, doubled(int(repeats))))
}

// ReleaseBotHold lets a bot work again before the time at which it said its quota would be reset.
func (s *Service) ReleaseBotHold(ctx context.Context, botID id.ID) (bot *account.Bot, err error) {
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if bot, err = account.ReleaseWork(ctx, tx, botID); err != nil {
			return err
		}
		return s.jobs.Set(ctx, tx, job.Job{Kind: resumeBotJob, Subject: botID, DueAt: tx.Now})
	})
	return bot, err
}

// handleResumeBot dispatches what waited for a hold that has been released.
func (s *Service) handleResumeBot(ctx context.Context, botID id.ID) error {
	if err := s.superviseEach(ctx, botID, "dispatched_at IS NULL", func(c *change) error { return c.dispatchWhenDue(ctx) }); err != nil {
		return err
	}
	return s.handleOffer(ctx, botID)
}

// HeldUntil returns the end of a bot's hold, or nil if it has none now.
func (s *Service) HeldUntil(bot *account.Bot) *time.Time {
	if !bot.HeldAt(s.db.Now()) {
		return nil
	}
	return bot.HeldUntil
}
