package task

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
)

const (
	maxKeyBytes = 500
	keyLife     = 30 * 24 * time.Hour
)

// keyring remembers what one caller's idempotency keys gave for one operation. Its user holds
// a lock, on the task or the bot, from recall to remember, so a racing repeat waits and then finds the result.
type keyring struct {
	c     *change
	scope string
}

type idempotencyKey struct {
	Scope     string
	Key       string
	ResultID  id.ID
	CreatedAt time.Time
}

// keys returns the caller's keyring for an operation, on the change's task if it has one yet.
func (c *change) keys(operation string) keyring {
	scope := operation + " " + string(c.caller.ActorID)
	if c.task != nil {
		scope += " " + string(c.task.ID)
	}
	return keyring{c: c, scope: scope}
}

// runKeys returns the caller's keyring for an operation on the change's execution.
func (c *change) runKeys(operation string) keyring {
	return c.keys(operation + " " + string(c.run.ID))
}

// sessionKeys returns the caller's keyring for an operation on the change's session, whether or not that has a task yet.
func (c *change) sessionKeys(operation string) keyring {
	return keyring{c: c, scope: operation + " " + string(c.caller.ActorID) + " " + string(c.session.ID)}
}

// recall returns the results of those keys that were used before.
func (r keyring) recall(ctx context.Context, keys []string) (map[string]id.ID, error) {
	results := map[string]id.ID{}
	if len(keys) == 0 {
		return results, nil
	}
	for _, key := range keys {
		if err := checkKey(key); err != nil {
			return nil, err
		}
	}
	var known []idempotencyKey
	err := r.c.NewSelect().Model(&known).Where("scope = ? AND key IN (?)", r.scope, bun.List(keys)).Scan(ctx)
	for _, k := range known {
		results[k.Key] = k.ResultID
	}
	return results, err
}

func (r keyring) remember(ctx context.Context, results map[string]id.ID) error {
	if len(results) == 0 {
		return nil
	}
	rows := make([]idempotencyKey, 0, len(results))
	for key, resultID := range results {
		rows = append(rows, idempotencyKey{Scope: r.scope, Key: key, ResultID: resultID, CreatedAt: r.c.Now})
	}
	_, err := r.c.NewInsert().Model(&rows).On("CONFLICT (scope, key) DO UPDATE").
		Set("result_id = EXCLUDED.result_id, created_at = EXCLUDED.created_at").Exec(db.Later(ctx))
	return err
}

// once calls do, unless the key was used before, and returns the id of the first result.
// Without a key it always calls do.
func (r keyring) once(ctx context.Context, key string, do func() (id.ID, error)) (id.ID, error) {
	if key == "" {
		return do()
	}
	known, err := r.recall(ctx, []string{key})
	if err != nil || known[key] != "" {
		return known[key], err
	}
	result, err := do()
	if err != nil {
		return "", err
	}
	return result, r.remember(ctx, map[string]id.ID{key: result})
}

// addOnce is once for an operation that adds a record to the change's execution. It returns that record as it is now.
func addOnce[T any](ctx context.Context, c *change, operation, key string, add func() (id.ID, error)) (*T, error) {
	recordID, err := c.runKeys(operation).once(ctx, key, add)
	if err != nil {
		return nil, err
	}
	return reread[T](ctx, c, recordID)
}

// lock is for an operation that has no row to lock: it makes the users of one key take turns.
func (r keyring) lock(ctx context.Context, key string) error {
	if err := checkKey(key); err != nil || key == "" {
		return err
	}
	return r.c.Lock(ctx, r.scope+" "+key)
}

func checkKey(key string) error {
	if len(key) > maxKeyBytes {
		return fault.Limit("idempotencyKey", "may have at most %d bytes; a UUID will do", maxKeyBytes)
	}
	return text.CheckBody("idempotencyKey", key)
}

// ForgetOldKeys deletes the idempotency keys that are past their life.
func (s *Service) ForgetOldKeys(ctx context.Context) error {
	const batch = 10_000
	for {
		result, err := s.db.ExecContext(ctx, `
			DELETE FROM idempotency_keys
			WHERE ctid = ANY (ARRAY(SELECT ctid FROM idempotency_keys WHERE created_at < ? LIMIT ?))`, s.db.Now().Add(-keyLife), batch)
		if err != nil {
			return err
		}
		if n, err := result.RowsAffected(); err != nil || n < batch {
			return err
		}
	}
}
