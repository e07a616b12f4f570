// Package idempotency makes it safe to repeat a call that creates something outside the engine: a member, a bot, a
// token or a webhook.
package idempotency

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

// earlierResult returns the id of what the caller has already created with a key. If there is none, it returns "" and
// records that tx creates newID. A repeat that races with the first call waits for it.
//
// Only the key's hash is stored, because a token's secret is derived from the key.
func earlierResult(ctx context.Context, tx *db.Tx, caller auth.Caller, key string, newID id.ID) (id.ID, error) {
	if err := (engine.IdempotencyKey{Key: key}).Check(); err != nil || key == "" {
		return "", err
	}
	var result id.ID
	hash := sha256.Sum256([]byte(key))
	err := tx.Send(ctx, db.SQL(`INSERT INTO idempotency_keys (scope, key, result_id, created_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (scope, key) DO UPDATE SET scope = EXCLUDED.scope RETURNING result_id`,
		fmt.Sprintf("create %s %s", newID.Kind(), caller.ActorID), hex.EncodeToString(hash[:]), newID, tx.Now).Scan(&result))
	if result == newID {
		return "", err
	}
	return result, err
}

// Repeated reports whether the caller has used a key before, and then replaces fresh with what that call created.
func Repeated[T record.Keyed](ctx context.Context, tx *db.Tx, caller auth.Caller, key string, fresh *T) (bool, error) {
	earlierID, err := earlierResult(ctx, tx, caller, key, (*fresh).Key())
	if earlierID == "" || err != nil {
		return false, err
	}
	earlier, err := db.One[T](ctx, db.Select[T](tx, caller.WorkspaceID).Where("id = ?", earlierID))
	if earlier == nil {
		return true, fault.First(err, fault.New(fault.CodeConflict, "idempotencyKey",
			"made a %s that has since been deleted; use a new key to create another", earlierID.Kind()))
	}
	*fresh = *earlier
	return true, nil
}
