// Package pipeline makes bun's statements cheap for PostgreSQL.
//
// bun sends finished SQL, one statement at a time. For a lookup by key, planning it and the round trip each cost more
// than running it. So this connection prepares each shape of statement once, and sends those whose results nobody
// waits for together with the next. It does so inside transactions, and for what is marked with Often. Lists and
// searches are still planned for their own values.
//
// To find a statement's shape, its literals are turned into parameters. PostgreSQL refuses a parameter whose type it
// cannot infer, as in concat(a, 'b'), and one in an expression that GROUP BY repeats. Write those as text 'b', which stays.
package pipeline

import (
	"context"
	"crypto/sha256"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// maxPrepared bounds what PostgreSQL keeps for one connection.
	maxPrepared = 200
	// planLife is a number of statements. PostgreSQL keeps a plan that it made for a small table until that is next analysed.
	planLife = 2000
)

type (
	laterKey struct{}
	oftenKey struct{}
)

// Later marks an Exec in a transaction as one whose result is not needed. It runs in its turn, but is
// sent with the next statement or the commit, and its error is theirs.
func Later(ctx context.Context) context.Context { return context.WithValue(ctx, laterKey{}, true) }

// Often marks statements outside a transaction as worth preparing. One plan must suit all their values.
func Often(ctx context.Context) context.Context { return context.WithValue(ctx, oftenKey{}, true) }

// Conn is a connection for database/sql.
type Conn struct {
	*stdlib.Conn

	prepared map[string]*prepared // by shape
	planAge  int
	tx       *transaction
}

// Wrap takes over a connection.
func Wrap(conn *stdlib.Conn) *Conn { return &Conn{Conn: conn, prepared: map[string]*prepared{}} }

func (c *Conn) pg() *pgconn.PgConn { return c.Conn.Conn().PgConn() }

// InTransaction reports whether one has begun, of which PostgreSQL may not have heard yet.
func (c *Conn) InTransaction() bool { return c.tx != nil }

// ExecContext implements driver.ExecerContext.
func (c *Conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	s, ok := c.reusable(ctx, query, args)
	switch {
	case !ok:
		if err := c.flush(ctx); err != nil {
			return nil, err
		}
		return c.Conn.ExecContext(ctx, query, args)
	case c.tx != nil && ctx.Value(laterKey{}) != nil:
		c.tx.held = append(c.tx.held, s)
		return driver.ResultNoRows, nil
	}
	tag, err := c.exec(ctx, s)
	return driver.RowsAffected(tag.RowsAffected()), err
}

// QueryContext implements driver.QueryerContext.
func (c *Conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if s, ok := c.reusable(ctx, query, args); ok {
		return c.send(ctx, s)
	}
	if err := c.flush(ctx); err != nil {
		return nil, err
	}
	return c.Conn.QueryContext(ctx, query, args)
}

func (c *Conn) reusable(ctx context.Context, query string, args []driver.NamedValue) (statement, bool) {
	if len(args) > 0 || c.tx == nil && ctx.Value(oftenKey{}) == nil {
		return statement{}, false
	}
	return lift(query)
}

func (c *Conn) exec(ctx context.Context, s statement) (pgconn.CommandTag, error) {
	r, err := c.send(ctx, s)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	err = r.Close()
	return r.tag, err
}

// flush runs the statements that are held.
func (c *Conn) flush(ctx context.Context) error {
	if c.tx == nil {
		return nil
	}
	n := len(c.tx.held)
	if n == 0 {
		return c.tx.failure
	}
	last := c.tx.held[n-1]
	c.tx.held = c.tx.held[:n-1]
	_, err := c.exec(ctx, last)
	return err
}

// send runs the statements that are held and then one more, in one round trip, and returns the rows of that one.
func (c *Conn) send(ctx context.Context, last statement) (_ *rows, err error) {
	all := []statement{last}
	if tx := c.tx; tx != nil {
		if tx.failure != nil {
			return nil, tx.failure
		}
		all, tx.held = slices.Concat(tx.held, all), nil
		defer func() { tx.failure = err }()
	}
	if c.pg().IsClosed() {
		return nil, driver.ErrBadConn
	}
	var (
		batch pgconn.Batch
		p     *prepared
	)
	for _, s := range all {
		if p, err = c.prepare(ctx, s.shape); err != nil {
			return nil, err
		}
		batch.ExecStatement(p.StatementDescription, s.values, nil, p.formats)
	}
	c.planAge += len(all)
	results := c.pg().ExecBatch(ctx, &batch)
	for i := 1; results.NextResult(); i++ {
		if i == len(all) {
			r, err := openRows(p, results)
			return r, c.retiring(err)
		}
		_, _ = results.ResultReader().Close() // results has its error
	}
	return nil, c.retiring(results.Close())
}

func (c *Conn) prepare(ctx context.Context, shape string) (*prepared, error) {
	if p := c.prepared[shape]; p != nil {
		return p, nil
	}
	// Named for its text, so that behind a pooler no name can stand for another statement.
	name := fmt.Sprintf("%s_%.12x", strings.ToLower(verbOf(shape)), sha256.Sum256([]byte(shape)))
	description, err := c.pg().Prepare(ctx, name, shape, nil)
	if unfinished, ok := errors.AsType[*pgconn.PrepareError](err); ok && unfinished.ParseComplete {
		_ = c.Close() // the name is taken
	}
	if err != nil {
		return nil, err
	}
	c.prepared[shape] = describe(description, c.Conn.Conn().TypeMap())
	return c.prepared[shape], nil
}

// retiring gives up the connection if a migration has changed what one of its statements returns. That statement has not run.
func (c *Conn) retiring(err error) error {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Routine == "RevalidateCachedQuery" {
		_ = c.Close() // in a transaction, database/sql would keep it
		return driver.ErrBadConn
	}
	return err
}

// ResetSession implements driver.SessionResetter, which is called between two uses of a connection.
func (c *Conn) ResetSession(ctx context.Context) error {
	err := c.Conn.ResetSession(ctx)
	switch {
	case err != nil:
		return err
	case len(c.prepared) > maxPrepared:
		clear(c.prepared)
		err = c.pg().Exec(ctx, "DEALLOCATE ALL").Close()
	case c.planAge > planLife:
		c.planAge = 0
		err = c.pg().Exec(ctx, "DISCARD PLANS").Close()
	}
	if err != nil {
		return driver.ErrBadConn
	}
	return nil
}
