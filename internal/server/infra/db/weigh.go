package db

import (
	"context"
	"database/sql/driver"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/errand/errand/internal/server/infra/memlimit"
)

// columnCost is what a value takes in a record, besides its text.
const columnCost = 16

// weighing makes every read spend its request's ration, row by row, so that no query can load more than that.
// Reads in a transaction are free: how much a rule reads is not the caller's choice, and it must be able to finish.
type weighing struct{ driver.Connector }

func (w weighing) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := w.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	ready, err := setUp(ctx, conn.(*stdlib.Conn))
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return weighingConn{ready}, nil
}

type weighingConn struct{ connection }

func (c weighingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if c.InTransaction() {
		return c.connection.QueryContext(ctx, query, args)
	}
	rows, err := c.connection.QueryContext(ctx, query, args)
	if err != nil {
		return nil, err
	}
	return weighingRows{rows, ctx}, nil
}

type weighingRows struct {
	driver.Rows
	ctx context.Context
}

func (r weighingRows) Next(values []driver.Value) error {
	if err := r.Rows.Next(values); err != nil {
		return err
	}
	cost := len(values) * columnCost
	for _, value := range values {
		switch value := value.(type) {
		case string:
			cost += len(value)
		case []byte:
			cost += len(value)
		}
	}
	return memlimit.Spend(r.ctx, cost)
}
