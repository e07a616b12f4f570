package account

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
)

// HeldAt reports whether a spent quota keeps the bot from starting work at a time.
func (b *Bot) HeldAt(t time.Time) bool { return b.HeldUntil != nil && b.HeldUntil.After(t) }

// HoldWork keeps a bot, which tx has locked, from starting work until a time, or until a later one that it had already.
func HoldWork(ctx context.Context, tx *db.Tx, botID id.ID, until time.Time) error {
	_, err := tx.ExecContext(ctx, "UPDATE bots SET held_until = greatest(held_until, ?) WHERE id = ?", until, botID)
	return err
}

// ReleaseWork ends a bot's hold.
func ReleaseWork(ctx context.Context, tx *db.Tx, botID id.ID) (*Bot, error) {
	b, err := lockAsAdmin(ctx, tx, botID, "NO KEY UPDATE")
	if err != nil {
		return nil, err
	}
	b.HeldUntil = nil
	_, err = tx.NewUpdate().Model(b).Column("held_until").WherePK().Exec(ctx)
	return b, err
}
