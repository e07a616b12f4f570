package testenv

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// migrated is an empty database, and a fingerprint of its schema.
type migrated struct{ url, schema string }

var spares = make(chan migrated, 64)

// RecycledDatabase returns the URL of a migrated database with no rows, which is the test's alone. Making one costs
// more than most tests do, so it is emptied afterwards for another test, unless this one failed or changed its schema.
func RecycledDatabase(t testing.TB, migrate func(databaseURL string) error) string {
	t.Helper()
	var d migrated
	select {
	case d = <-spares:
	default:
		_, d.url = createDatabase(t)
		require.NoError(t, migrate(d.url))
		d.schema = empty(t, d.url)
	}
	t.Cleanup(func() {
		if !t.Failed() && empty(t, d.url) == d.schema {
			select {
			case spares <- d:
			default:
			}
		}
	})
	return d.url
}

// empty closes a database's connections and deletes all rows except those in migrations. It returns a schema
// fingerprint.
func empty(t testing.TB, databaseURL string) (schema string) {
	t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, databaseURL)
	require.NoError(t, err)
	defer conn.Close(ctx)
	var deletions string
	require.NoError(t, conn.QueryRow(ctx, `
		SELECT string_agg(format('DELETE FROM %I', relname), ';') FILTER (WHERE relkind = 'r' AND relname <> 'migrations'),
			string_agg(relname || relnatts, ',' ORDER BY relname) || (SELECT count(*) FROM pg_trigger) || (SELECT max(name) FROM migrations)
		FROM pg_class WHERE relnamespace = current_schema()::regnamespace`).Scan(&deletions, &schema))
	_, err = conn.Exec(ctx, `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid();
		SET session_replication_role = replica; -- so that foreign keys impose no order
		`+deletions)
	require.NoError(t, err)
	return schema
}
