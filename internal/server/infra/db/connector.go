package db

import (
	"context"
	"database/sql/driver"
	"fmt"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/uptrace/bun"
)

// limitIdleTransactions makes PostgreSQL end the transaction of a server that froze or was cut off. Its locks would
// otherwise block a task, or a workspace's events, on every server for hours. An operator's own limit stays.
// The argument says whether the setting is for the current transaction alone.
const limitIdleTransactions = `SELECT set_config('idle_in_transaction_session_timeout', '1min', %t)
	WHERE current_setting('idle_in_transaction_session_timeout') = '0'`

// connector opens the pool's connections.
type connector struct {
	driver.Connector
	// forPooler prepares no statements. Behind a pooler such as PgBouncer, each transaction may get another session.
	forPooler    driver.Connector
	behindPooler atomic.Bool
	hook         atomic.Pointer[bun.QueryHook]
}

func newConnector(config *pgx.ConnConfig) *connector {
	direct, pooled := config.Copy(), config.Copy()
	direct.DefaultQueryExecMode, pooled.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec
	direct.StatementCacheCapacity = maxPrepared
	return &connector{Connector: stdlib.GetConnector(*direct), forPooler: stdlib.GetConnector(*pooled)}
}

// Connect implements driver.Connector. It recognizes a pooler by its process id, which is not the backend's.
func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	if c.behindPooler.Load() {
		opened, err := c.forPooler.Connect(ctx)
		if err != nil {
			return nil, err
		}
		return &conn{Conn: opened.(*stdlib.Conn), connector: c, behindPooler: true}, nil
	}
	opened, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	direct := &conn{Conn: opened.(*stdlib.Conn), connector: c}
	var backend uint32
	err = direct.pgx().QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&backend)
	if err == nil && backend != direct.pgx().PgConn().PID() {
		_ = direct.Close()
		c.behindPooler.Store(true)
		return c.Connect(ctx)
	}
	if err == nil {
		// One plan suits all the values of a Statement. Left to choose, PostgreSQL would plan some of them again for each use.
		_, err = direct.pgx().Exec(ctx, "SET plan_cache_mode = force_generic_plan; "+fmt.Sprintf(limitIdleTransactions, false))
	}
	if err != nil {
		_ = direct.Close()
		return nil, err
	}
	return direct, nil
}
