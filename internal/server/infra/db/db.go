// Package db connects to PostgreSQL, migrates it and runs transactions.
//
// There are two ways to query. Lists, searches and rare writes use bun, and are planned for their own values.
// Hot paths use [Statement], which has parameters, is prepared, and can share a round trip with others.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jonboulle/clockwork"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"
)

const (
	maxConnections = 20
	connectTimeout = 5 * time.Second
)

// DB is a pool of connections, and the clock that stamps what is written through it.
type DB struct {
	*bun.DB
	Clock clockwork.Clock

	connector *connector
}

// Open connects to the database at url and checks that Errand can use it.
func Open(ctx context.Context, url string, clock clockwork.Clock) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// pgx's message may quote the password.
		return nil, errors.New("DATABASE_URL is malformed; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE")
	}
	// bun writes values into its SQL, and its quoting is safe only while backslashes are plain characters.
	config.RuntimeParams["standard_conforming_strings"] = "on"
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "errand"
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}

	config.DialFunc = (&net.Dialer{Control: limitSilence}).DialContext
	config.DialFunc = newHangDetector(config.Config.Copy()).dial

	connector := newConnector(config)
	pool := sql.OpenDB(connector)
	pool.SetMaxOpenConns(maxConnections)
	pool.SetMaxIdleConns(maxConnections)
	pool.SetConnMaxIdleTime(5 * time.Minute)

	var encoding string
	err = pool.QueryRowContext(ctx, "SHOW server_encoding").Scan(&encoding)
	switch {
	case err != nil:
		err = fmt.Errorf("cannot use PostgreSQL at %s:%d (%s); start it, or correct DATABASE_URL", config.Host, config.Port, cause(err))
	case encoding != "UTF8":
		err = fmt.Errorf("the database %q is encoded in %s; create one with ENCODING 'UTF8' and put it in DATABASE_URL", config.Database, encoding)
	}
	if err != nil {
		_ = pool.Close()
		return nil, err
	}
	return &DB{DB: bun.NewDB(pool, pgdialect.New(), bun.WithDiscardUnknownColumns()), Clock: clock, connector: connector}, nil
}

// Observe shows every statement to a hook. Call it before the database is shared.
func (d *DB) Observe(hook bun.QueryHook) {
	d.DB = d.WithQueryHook(hook)
	d.connector.hook.Store(&hook)
}

// cause picks the last reason out of pgx's account of every address that it tried.
func cause(err error) string {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refused.Message
	}
	message := err.Error()
	return strings.TrimSpace(message[strings.LastIndex(message, ": ")+1:])
}

// Now returns the time as PostgreSQL would store it.
func (d *DB) Now() time.Time {
	return d.Clock.Now().UTC().Truncate(time.Microsecond)
}

// Violates reports whether err is a breach of the named constraint or unique index.
func Violates(err error, constraint string) bool {
	breach, ok := errors.AsType[*pgconn.PgError](err)
	return ok && breach.ConstraintName == constraint
}
