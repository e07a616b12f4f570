package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/task/store"
)

// handleOffer offers a webhook bot as much work as it has room for.
func (s *Service) handleOffer(ctx context.Context, botID id.ID) error {
	bot, err := db.One[engine.Bot](ctx, s.db.NewSelect().Model((*engine.Bot)(nil)).Where("id = ?", botID))
	for more := bot != nil && bot.Kind == engine.WebhookBot; more && err == nil; {
		err = s.store.Transact(ctx, auth.Caller{WorkspaceID: bot.WorkspaceID, ActorID: botID}, func(tx *store.Tx) (err error) {
			more, err = offerOldest(ctx, tx, botID)
			return err
		})
	}
	return err
}

// offerOldest reports whether to look for more.
func offerOldest(ctx context.Context, tx *store.Tx, botID id.ID) (more bool, err error) {
	tx.LockBot()
	if err := tx.Load(ctx, engine.Bots.Key(botID), engine.Workloads.Key(botID)); err != nil {
		return false, err
	}
	var capacity *engine.Capacity
	if err := apply(ctx, tx, &capacity, func(c *engine.Change) (*engine.Capacity, error) { return c.PlanOffer(), nil }); capacity == nil || err != nil {
		return false, err
	}
	oldest, err := tx.FindOldest(ctx, capacity)
	if oldest == "" {
		return false, err
	}
	more = true // also if a person has stopped or deleted it meanwhile
	err = applyIfUnfinished(ctx, tx, oldest, nil, func(c *engine.Change, e *engine.Execution) error {
		more = c.Offer(e)
		return nil
	})
	return more, err
}
