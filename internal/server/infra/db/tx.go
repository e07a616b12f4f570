package db

import (
	"context"
	"time"

	"github.com/uptrace/bun"
)

// Tx is a transaction. It runs bun's queries and Statements in the order in which they are given.
type Tx struct {
	bun.Conn
	// Now is the timestamp for all that the transaction writes.
	Now time.Time

	afterCommit []func()
}

// Transact runs f in a transaction, and commits unless f fails. The level is READ
// COMMITTED: a statement that follows a row lock sees all that the lock's last holder wrote.
func (d *DB) Transact(ctx context.Context, f func(tx *Tx) error) error {
	pooled, err := d.Conn(ctx)
	if err != nil {
		return err
	}
	tx := &Tx{Conn: pooled, Now: d.Now()}
	if err := tx.run(ctx, f); err != nil {
		return err
	}
	for _, f := range tx.afterCommit {
		f()
	}
	return nil
}

func (tx *Tx) run(ctx context.Context, f func(tx *Tx) error) error {
	defer tx.Close()
	tx.with(func(c *conn) { c.begin() })
	defer tx.with(func(c *conn) { c.end(ctx) })
	if err := f(tx); err != nil {
		return err
	}
	return tx.Raw(func(raw any) error { return raw.(*conn).commit(ctx) })
}

// with calls f unless the connection has been lost, which the next Send or the commit then reports.
func (tx *Tx) with(f func(*conn)) {
	_ = tx.Raw(func(raw any) error {
		f(raw.(*conn))
		return nil
	})
}

// Send implements Sender. The queued statements go first, in the same round trip.
func (tx *Tx) Send(ctx context.Context, statements ...Statement) error {
	return tx.Raw(func(raw any) error { return raw.(*conn).send(ctx, statements...) })
}

// Queue adds statements whose results are not needed. They are sent with the next read or the commit, which then return their errors.
func (tx *Tx) Queue(statements ...Statement) {
	tx.with(func(c *conn) { c.queued = append(c.queued, statements...) })
}

// AfterCommit runs f once the transaction has committed. A crash can lose the
// call, so f may only speed up what would happen anyway.
func (tx *Tx) AfterCommit(f func()) {
	tx.afterCommit = append(tx.afterCommit, f)
}

// Lock returns the statement that takes an advisory lock until the transaction ends. It is for what has no row to lock yet.
func Lock(name string) Statement {
	return SQL("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", name)
}

// Unflushed is a condition that is always true, and lets its transaction commit without waiting for the disk.
// A crash can undo such a commit, but only together with all that committed after it.
const Unflushed = "set_config('synchronous_commit', 'off', true) = 'off'"
