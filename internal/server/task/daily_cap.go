package task

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/task/store"
)

// SetDailyCap replaces or removes the daily cap of a bot or of the workspace. It needs an admin.
func (s *Service) SetDailyCap(ctx context.Context, in engine.DailyCapInput) (*engine.CapStatus, error) {
	admin, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	subject := cmp.Or(in.BotID, admin.WorkspaceID)
	err = s.store.Transact(ctx, admin, func(tx *store.Tx) error {
		tx.Queue(db.Lock("daily cap " + string(subject)))
		if err := tx.Apply(ctx, func(c *engine.Change) error { return c.SetDailyCap(in) }); err != nil {
			return err
		}
		owner := "the workspace"
		err := tx.Send(ctx, db.SQL("SELECT 'the bot ' || name FROM bots WHERE id = $1", subject).Scan(&owner))
		s.store.Audit.Record(tx.Tx, admin, audit.DailyCapChanged, subject, "Set the daily cap of %s to %s", owner, in.Describe())
		return err
	})
	if err != nil {
		return nil, err
	}
	caps, err := s.DailyCaps(ctx, []id.ID{subject})
	return caps[subject], err
}

func (s *Service) handleCapReset(ctx context.Context, executionID id.ID) error {
	return s.ifUnfinished(ctx, server, executionID, (*engine.Change).RecheckCaps)
}

// handleCapRaised resumes the work that a bot's or a workspace's cap had stopped.
func (s *Service) handleCapRaised(ctx context.Context, subject id.ID) error {
	var botIDs []id.ID
	if err := s.db.NewRaw("SELECT id FROM bots WHERE ? IN (id, workspace_id) AND archived_at IS NULL", subject).Scan(ctx, &botIDs); err != nil {
		return err
	}
	for _, botID := range botIDs {
		// This takes all claimed work, because a report that read the old cap may not have committed its halt yet.
		if err := s.forEachUnfinished(ctx, server, botID, "dispatched_at IS NULL OR started_at IS NOT NULL", (*engine.Change).RecheckCaps); err != nil {
			return err
		}
		if err := s.handleOffer(ctx, botID); err != nil {
			return err
		}
	}
	return nil
}
