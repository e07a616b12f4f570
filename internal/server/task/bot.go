package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/webhook/botcall"
)

// This file has the changes to a bot that affect its work.

// The kinds of job whose subject is a bot. They are stored, so a name never changes.
const (
	resumeBotJob job.Kind = "resume-bot"
	stopBotJob   job.Kind = "stop-bot"
)

// UpdateBot changes a bot. A webhook bot may then have room for more work, or an endpoint that accepts the calls which failed.
func (s *Service) UpdateBot(ctx context.Context, botID id.ID, changes account.BotChanges) (bot *engine.Bot, err error) {
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if bot, err = s.accounts.UpdateBot(ctx, tx, botID, changes); err != nil || bot.Kind != engine.WebhookBot {
			return err
		}
		if changes.Endpoint != nil {
			if err := botcall.RetryAllNow(ctx, tx, s.jobs, botID); err != nil {
				return err
			}
		}
		s.jobs.Set(tx, job.Job{Kind: job.Kind(engine.OfferJob), Subject: botID, DueAt: tx.Now})
		return nil
	})
	return bot, err
}

// ReleaseBotHold lets a bot work again before the time at which it said its quota would be reset.
func (s *Service) ReleaseBotHold(ctx context.Context, botID id.ID) (bot *engine.Bot, err error) {
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if bot, err = s.accounts.ReleaseHold(ctx, tx, botID); err == nil {
			s.jobs.Set(tx, job.Job{Kind: resumeBotJob, Subject: botID, DueAt: tx.Now})
		}
		return err
	})
	return bot, err
}

// handleResumeBot dispatches the work that waited for a hold which has been released.
func (s *Service) handleResumeBot(ctx context.Context, botID id.ID) error {
	if err := s.forEachUnfinished(ctx, server, botID, "dispatched_at IS NULL", (*engine.Change).Dispatch); err != nil {
		return err
	}
	return s.handleOffer(ctx, botID)
}

// ArchiveBot revokes a bot's tokens, and stops its work and its schedules.
//
// Each execution is stopped in a transaction of its own, so that the bot's lock is never held
// while waiting for a task's. A job, written with the archiving, finishes what a crash leaves undone.
func (s *Service) ArchiveBot(ctx context.Context, botID id.ID) (bot *engine.Bot, err error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if bot, err = s.accounts.ArchiveBot(ctx, tx, botID); err == nil {
			s.jobs.Set(tx, job.Job{Kind: stopBotJob, Subject: botID, DueAt: tx.Now.Add(job.HandOverAgainAfter)})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	_ = s.stopWorkOf(ctx, caller, botID) // the job does what this could not
	return bot, nil
}

func (s *Service) handleStopBot(ctx context.Context, botID id.ID) error {
	return s.stopWorkOf(ctx, server, botID)
}

func (s *Service) stopWorkOf(ctx context.Context, caller auth.Caller, botID id.ID) error {
	var scheduled []id.ID
	if err := s.db.NewRaw("SELECT id FROM tasks WHERE bot_id = ? AND schedule_enabled ORDER BY position", botID).Scan(ctx, &scheduled); err != nil {
		return err
	}
	for _, taskID := range scheduled {
		err := s.ifTaskExists(ctx, caller, taskID, nil, func(c *engine.Change) error {
			c.DisableScheduleOf(botID)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return s.forEachUnfinished(ctx, caller, botID, "true", (*engine.Change).StopForArchivedBot)
}

// forEachUnfinished applies a rule to those of a bot's unfinished executions that meet an SQL condition, oldest first.
// Each has a transaction of its own, so that no lock is held while waiting for another.
func (s *Service) forEachUnfinished(ctx context.Context, caller auth.Caller, botID id.ID, condition string, rule executionRule) error {
	var unfinished []id.ID
	err := s.db.NewSelect().Table("executions").Column("id").
		Where("bot_id = ? AND completed_at IS NULL", botID).Where(condition).Order("position").Scan(ctx, &unfinished)
	for _, executionID := range unfinished {
		if err := s.ifUnfinished(ctx, caller, executionID, rule); err != nil {
			return err
		}
	}
	return err
}
