package db

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/uptrace/bun"
)

const (
	// maxPrepared bounds the prepared statements that PostgreSQL keeps for one connection.
	maxPrepared = 256
	// Cached plans are dropped after firstReplan statements, and then after twice as many each time, up to lastReplan.
	// PostgreSQL would otherwise keep a plan that it made for a small table until that table is next analyzed.
	firstReplan = 2000
	lastReplan  = 32_000
)

// conn is a connection for database/sql that can also send batches. In a transaction, it holds back
// BEGIN and the queued writes until something has to be read, or until the commit.
type conn struct {
	*stdlib.Conn
	connector    *connector
	behindPooler bool
	// sinceReplan counts the statements since plans were last dropped, and lastInterval those between the two drops before.
	sinceReplan, lastInterval int

	inTransaction bool
	queued        []Statement
	// failure is the transaction's first failed batch. It fails all that follows, because queued statements were lost with it.
	failure error
}

func (c *conn) pgx() *pgx.Conn { return c.Conn.Conn() }

func (c *conn) begin() {
	c.inTransaction, c.queued = true, []Statement{SQL("BEGIN ISOLATION LEVEL READ COMMITTED")}
	if c.behindPooler {
		c.queued = append(c.queued, SQL(fmt.Sprintf(limitIdleTransactions, true)))
	}
}

func (c *conn) commit(ctx context.Context) error { return c.send(ctx, SQL("COMMIT")) }

// end rolls back whatever has not been committed.
func (c *conn) end(ctx context.Context) {
	const idle = 'I'
	c.inTransaction, c.queued, c.failure = false, nil, nil
	if pg := c.pgx().PgConn(); !pg.IsClosed() && pg.TxStatus() != idle {
		if err := pg.Exec(context.WithoutCancel(ctx), "ROLLBACK").Close(); err != nil {
			_ = c.Close() // which ends the transaction too
		}
	}
}

// send runs the queued statements and then the given ones, in one round trip.
func (c *conn) send(ctx context.Context, statements ...Statement) (err error) {
	if c.inTransaction {
		statements, c.queued = append(c.queued, statements...), nil
		defer func() { c.failure = err }()
	}
	switch {
	case c.failure != nil || len(statements) == 0:
		return c.failure
	case c.pgx().IsClosed():
		return driver.ErrBadConn
	}
	c.sinceReplan += len(statements)
	var batch pgx.Batch
	for _, s := range statements {
		batch.Queue(s.sql, s.args...)
	}
	started, tags := time.Now(), make([]pgconn.CommandTag, len(statements))
	results := c.pgx().SendBatch(ctx, &batch)
	for i := 0; i < len(statements) && err == nil; i++ {
		tags[i], err = c.readResult(ctx, results, statements[i])
	}
	if err = cmp.Or(err, results.Close()); err == nil {
		c.notifyHook(ctx, started, statements, tags)
	}
	return err
}

func (c *conn) readResult(ctx context.Context, results pgx.BatchResults, s Statement) (pgconn.CommandTag, error) {
	if s.scan == nil {
		tag, err := results.Exec()
		if tag.String() == "ROLLBACK" { // PostgreSQL's answer to COMMIT after an error
			err = pgx.ErrTxCommitRollback
		}
		return tag, err
	}
	rows, err := results.Query()
	for err == nil && rows.Next() {
		if err = s.scan(rows); err == nil && !c.inTransaction {
			err = chargeRow(ctx, rows.RawValues())
		}
	}
	rows.Close()
	return rows.CommandTag(), cmp.Or(err, rows.Err())
}

// notifyHook shows the query hook a batch that has succeeded. bun calls the hook for its own queries.
func (c *conn) notifyHook(ctx context.Context, started time.Time, statements []Statement, tags []pgconn.CommandTag) {
	hook := c.connector.hook.Load()
	if hook == nil {
		return
	}
	for i, s := range statements {
		event := &bun.QueryEvent{Query: s.sql, QueryArgs: s.args, StartTime: started, Result: driver.RowsAffected(tags[i].RowsAffected())}
		(*hook).AfterQuery((*hook).BeforeQuery(ctx, event), event)
	}
}

// ExecContext implements driver.ExecerContext, for bun. pgx does not prepare a statement that has no arguments.
func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if err := c.send(ctx); err != nil {
		return nil, err
	}
	return c.Conn.ExecContext(ctx, query, args)
}

// QueryContext implements driver.QueryerContext, for bun. Its SQL has the values written in, so preparing it would only add a round trip.
func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if err := c.send(ctx); err != nil {
		return nil, err
	}
	rows, err := c.Conn.QueryContext(ctx, query, append([]driver.NamedValue{{Value: pgx.QueryExecModeSimpleProtocol}}, args...))
	if err != nil || c.inTransaction {
		return rows, err
	}
	return chargedRows{rows, ctx}, nil
}

// ResetSession implements driver.SessionResetter, which database/sql calls before it reuses a connection.
func (c *conn) ResetSession(ctx context.Context) error {
	if err := c.Conn.ResetSession(ctx); err != nil || c.behindPooler || c.sinceReplan < min(max(2*c.lastInterval, firstReplan), lastReplan) {
		return err
	}
	c.sinceReplan, c.lastInterval = 0, c.sinceReplan
	if err := c.pgx().PgConn().Exec(ctx, "DISCARD PLANS").Close(); err != nil {
		return driver.ErrBadConn
	}
	return nil
}
