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

// attemptWindow is how long a wrong password counts.
const attemptWindow = 10 * time.Minute

// tally counts the wrong passwords that have something in common. The counts are in
// PostgreSQL, so that they are exact over all servers and outlast a wipe of Redis.
type tally struct {
	key   string
	limit int
}

// talliesOf gives one network fewer tries at an account than all have together, so that a stranger cannot lock its owner out.
func talliesOf(ctx context.Context, account string) []tally {
	network := request.Network(ctx)
	return []tally{ // hashed, because people type passwords into the wrong field
		{hashSecret("network\x00" + network), 100},
		{hashSecret("account\x00" + account), 100},
		{hashSecret("both\x00" + network + "\x00" + account), 10},
	}
}

// attempt runs a check of a password, unless there have been too many wrong ones. It counts
// beforehand and takes back a success, so that guesses which are sent at once all count.
func (s *Service) attempt(ctx context.Context, account string, matches func() bool) (bool, error) {
	tallies := talliesOf(ctx, account)
	err := s.db.Transact(ctx, func(tx *db.Tx) error {
		for _, t := range tallies {
			if err := t.add(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || !matches() {
		return false, err
	}
	// A right password is no guess, even if its sender has given up meanwhile.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), auth.CheckTimeout)
	defer cancel()
	for _, t := range tallies { // one at a time, so that no two are locked in another order
		if _, err := s.db.ExecContext(ctx, "UPDATE password_attempts SET count = count - 1 WHERE key = ? AND count > 0", t.key); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (t tally) add(ctx context.Context, tx *db.Tx) error {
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
