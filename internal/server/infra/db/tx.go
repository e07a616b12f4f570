package db

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/server/infra/db/pipeline"
)

// Tx is a transaction with one timestamp for all that it writes.
type Tx struct {
	bun.Tx
	Now time.Time

	afterCommit []func()
}

// Later is the context for a write whose result is not needed. It goes with the next statement or the commit, which return its error.
func Later(ctx context.Context) context.Context { return pipeline.Later(ctx) }

// AfterCommit runs f once the transaction has committed. A crash can lose the
// call, so f may only hasten what would happen anyway.
func (tx *Tx) AfterCommit(f func()) {
	tx.afterCommit = append(tx.afterCommit, f)
}

// Lock waits for the lock of the given name, which is held until the transaction ends.
// It is for what has no row to lock yet.
func (tx *Tx) Lock(ctx context.Context, name string) error {
	_, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", name)
	return err
}

// Unflushed is a condition that is always true, and spares its transaction the wait for the disk. A crash can
// undo such a commit, but only with all that committed after it.
const Unflushed = "set_config('synchronous_commit', 'off', true) = 'off'"

// Unflushed applies [Unflushed] to the transaction.
func (tx *Tx) Unflushed(ctx context.Context) error {
	_, err := tx.ExecContext(Later(ctx), "SELECT "+Unflushed)
	return err
}

// Transact runs f in a transaction, and commits unless f fails. The level is READ
// COMMITTED: a statement that follows a row lock sees all that its last holder wrote.
func (d *DB) Transact(ctx context.Context, f func(tx *Tx) error) error {
	var tx *Tx
	err := d.RunInTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted}, func(_ context.Context, inner bun.Tx) error {
		tx = &Tx{Tx: inner, Now: d.Now()}
		return f(tx)
	})
	if errors.Is(err, sql.ErrTxDone) && ctx.Err() != nil {
		return ctx.Err() // which is why it was rolled back
	}
	if err != nil {
		return err
	}
	for _, f := range tx.afterCommit {
		f()
	}
	return nil
}
