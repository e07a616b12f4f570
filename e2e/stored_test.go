package e2e

import (
	"context"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

// sql runs f on a connection to the world's database, for what the API cannot show.
func (w *world) sql(f func(ctx context.Context, conn *pgx.Conn)) {
	w.t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, w.Config.DatabaseURL)
	require.NoError(w.t, err)
	defer conn.Close(ctx)
	f(ctx, conn)
}

// stored returns every row of the world's workspace as text, so that a test can show that a call changed nothing.
// It leaves out the log, which expect covers, and when a token was last used.
func (w *world) stored() (rows []string) {
	w.t.Helper()
	w.sql(func(ctx context.Context, conn *pgx.Conn) {
		var query string
		require.NoError(w.t, conn.QueryRow(ctx, `
			SELECT string_agg(format(
				'SELECT (to_jsonb(t) - ''last_used_at'')::text FROM %I t WHERE workspace_id = (SELECT workspace_id FROM bots WHERE id = $1)',
				table_name), ' UNION ALL ')
			FROM information_schema.columns
			WHERE table_schema = current_schema() AND column_name = 'workspace_id' AND table_name NOT LIKE '%event%'`).Scan(&query))
		result, _ := conn.Query(ctx, query+" ORDER BY 1", w.bot.ID)
		var err error
		rows, err = pgx.CollectRows(result, pgx.RowTo[string])
		require.NoError(w.t, err)
	})
	require.NotEmpty(w.t, rows)
	return rows
}

// unchanged requires that f leaves the workspace as it was.
func (w *world) unchanged(f func()) {
	w.t.Helper()
	before := w.stored()
	f()
	require.Equal(w.t, before, w.stored())
	w.expect()
}

// blobs returns the names in the file store.
func (w *world) blobs() (names []string) {
	_ = filepath.WalkDir(w.Config.FilesDir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, entry.Name())
		}
		return nil
	})
	return names
}

// awaitRow waits until a query finds a row, and scans it.
func (w *world) awaitRow(query string, args []any, into ...any) {
	w.t.Helper()
	w.sql(func(ctx context.Context, conn *pgx.Conn) {
		require.Eventually(w.t, func() bool { return conn.QueryRow(ctx, query, args...).Scan(into...) == nil }, apptest.Patience, 5*time.Millisecond, query)
	})
}
