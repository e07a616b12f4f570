package account

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/request"
)

// attemptWindow is how long a wrong password counts towards the limits.
const attemptWindow = 10 * time.Minute

// attemptCounter counts the wrong passwords for one account, one network, or both. The counts are in PostgreSQL, so
// that they are exact across servers and survive the loss of Redis.
type attemptCounter struct {
	key   string
	limit int
}

// countersFor returns the counters that an attempt counts against. One network gets fewer attempts at an account than
// all networks together, so that a stranger cannot lock its owner out.
func countersFor(ctx context.Context, account string) []attemptCounter {
	network := request.Network(ctx)
	return []attemptCounter{ // hashed, because people type passwords into the wrong field
		{HashSecret("network\x00" + network), 100},
		{HashSecret("account\x00" + account), 100},
		{HashSecret("both\x00" + network + "\x00" + account), 10},
	}
}

// attempt runs a password check, unless there have been too many wrong passwords. It counts the attempt first and
// subtracts it on success, so that concurrent guesses all count.
func (s *Service) attempt(ctx context.Context, account string, matches func() bool) (bool, error) {
	counters := countersFor(ctx, account)
	err := s.db.Transact(ctx, func(tx *db.Tx) error {
		for _, t := range counters {
			if err := t.add(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || !matches() {
		return false, err
	}
	// A correct password must not count as a guess, even if its sender has disconnected meanwhile.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), auth.CheckTimeout)
	defer cancel()
	for _, t := range counters { // one statement each, so that two requests cannot lock them in different orders
		if _, err := s.db.ExecContext(ctx, "UPDATE password_attempts SET count = count - 1 WHERE key = ? AND count > 0", t.key); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (t attemptCounter) add(ctx context.Context, tx *db.Tx) error {
	var (
		count int
		until time.Time
	)
	err := tx.NewRaw(`
		INSERT INTO password_attempts AS old VALUES (?0, 1, ?2)
		ON CONFLICT (key) DO UPDATE SET
			count = CASE WHEN old.until > ?1 THEN old.count + 1 ELSE 1 END,
			until = CASE WHEN old.until > ?1 AND old.count > 0 THEN old.until ELSE ?2 END
		RETURNING count, until`, t.key, tx.Now, tx.Now.Add(attemptWindow)).Scan(ctx, &count, &until)
	if err == nil && count > t.limit {
		return fault.Throttled(until.Sub(tx.Now), "there have been too many wrong passwords")
	}
	return err
}

func forgetAttempts(ctx context.Context, conn bun.IDB, before time.Time) error {
	_, err := conn.ExecContext(ctx, `
		DELETE FROM password_attempts WHERE key IN (SELECT key FROM password_attempts WHERE until <= ? FOR UPDATE SKIP LOCKED)`, before)
	return err
}
