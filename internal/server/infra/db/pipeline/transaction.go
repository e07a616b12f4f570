package pipeline

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/jackc/pgx/v5"
)

type transaction struct {
	conn *Conn
	ctx  context.Context //nolint:containedctx // driver.Tx's methods get none
	// held are the statements that have not been sent.
	held []statement
	// failure ends the transaction even if its user overlooks it, since held statements may have been lost with it.
	failure error
}

// BeginTx implements driver.ConnBeginTx, for the level READ COMMITTED alone.
func (c *Conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if options != (driver.TxOptions{Isolation: driver.IsolationLevel(sql.LevelReadCommitted)}) {
		return nil, errors.New("only READ COMMITTED transactions are offered")
	}
	if c.pg().IsClosed() {
		return nil, driver.ErrBadConn
	}
	c.tx = &transaction{conn: c, ctx: ctx, held: []statement{{shape: "BEGIN ISOLATION LEVEL READ COMMITTED"}}}
	return c.tx, nil
}

func (t *transaction) Commit() error {
	tag, err := t.conn.exec(t.ctx, statement{shape: "COMMIT"})
	if err == nil && tag.String() != "COMMIT" {
		err = pgx.ErrTxCommitRollback
	}
	_ = t.Rollback() // after an error, PostgreSQL skips the COMMIT too
	return err
}

func (t *transaction) Rollback() error {
	const idle = 'I'
	c := t.conn
	if c.tx = nil; c.pg().IsClosed() || c.pg().TxStatus() == idle {
		return nil
	}
	err := c.pg().Exec(t.ctx, "ROLLBACK").Close()
	if err != nil {
		_ = c.Close() // which ends the transaction as well
	}
	return err
}
