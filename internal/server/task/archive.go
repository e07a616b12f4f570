package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
)

// ArchiveBot ends a bot's tokens and stops its work and its schedules.
//
// Each execution is stopped in a transaction of its own, so that the bot's lock is never held
// while waiting for a task's. A job, written with the archiving, finishes what a crash leaves.
func (s *Service) ArchiveBot(ctx context.Context, botID id.ID) (bot *account.Bot, err error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if bot, err = account.ArchiveBot(ctx, tx, botID); err != nil {
			return err
		}
		return s.jobs.Set(ctx, tx, job.Job{Kind: stopBotJob, Subject: botID, DueAt: tx.Now.Add(job.HandOverAgainAfter)})
	})
	if err != nil {
		return nil, err
	}
	_ = s.stopWorkOf(ctx, botID, caller) // the job does what this could not
	return bot, nil
}

func (s *Service) handleStopBot(ctx context.Context, botID id.ID) error {
	return s.stopWorkOf(ctx, botID, auth.Caller{})
}

func (s *Service) stopWorkOf(ctx context.Context, botID id.ID, by auth.Caller) error {
	if err := s.stopSchedulesOf(ctx, botID, by); err != nil {
		return err
	}
	return s.superviseEach(ctx, botID, "true", func(c *change) error {
		c.caller = by
		return c.finish(ctx, Stopped, nil)
	})
}
