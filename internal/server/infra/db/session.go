package db

import (
	"context"
	"database/sql/driver"
	"fmt"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/errand/errand/internal/server/infra/db/pipeline"
)

// limitIdleTransactions has PostgreSQL end the transaction of a server that froze or was cut off. Its locks would
// otherwise stop a task, or a workspace's events, on every server for hours. An operator's own limit stays.
// The argument says whether the setting is for the current transaction alone.
const limitIdleTransactions = `SELECT set_config('idle_in_transaction_session_timeout', '1min', %t)
	WHERE current_setting('idle_in_transaction_session_timeout') = '0'`

// connection is what database/sql gets, whether it leads to PostgreSQL itself or to a pooler.
type connection interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	InTransaction() bool
}

// setUp readies a new connection. It knows a pooler by the process id that it gave, which is not the backend's.
func setUp(ctx context.Context, conn *stdlib.Conn) (connection, error) {
	var backend uint32
	if err := conn.Conn().QueryRow(ctx, "SELECT pg_backend_pid()").Scan(&backend); err != nil {
		return nil, err
	}
	if backend != conn.Conn().PgConn().PID() {
		return pooledConn{conn}, nil
	}
	_, err := conn.Conn().Exec(ctx, fmt.Sprintf(limitIdleTransactions, false))
	return pipeline.Wrap(conn), err
}

// pooledConn is a connection through a pooler such as PgBouncer, where each transaction may get another session.
// So it leaves nothing in a session: neither a setting nor a prepared statement.
type pooledConn struct{ *stdlib.Conn }

func (c pooledConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.Conn.BeginTx(ctx, options)
	if err != nil {
		return nil, err
	}
	if _, err := c.ExecContext(ctx, fmt.Sprintf(limitIdleTransactions, true), nil); err != nil {
		_ = tx.Rollback()
		return nil, err
	}
	return tx, nil
}

func (c pooledConn) InTransaction() bool {
	const idle = 'I'
	return c.Conn.Conn().PgConn().TxStatus() != idle
}
