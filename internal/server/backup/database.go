package backup

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jonboulle/clockwork"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/migrations"
)

// selectTables lists the columns that COPY can write to. An unlogged table has nothing that must outlast a crash.
const selectTables = `SELECT c.relname, array_agg(a.attname::text ORDER BY a.attnum)
	FROM pg_class AS c JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
	WHERE c.relnamespace = current_schema()::regnamespace AND c.relkind = 'r' AND c.relpersistence = 'p' GROUP BY 1`

// AddDatabase writes all rows as they are at one moment. It returns the blobs that they refer to.
func (w *Writer) AddDatabase(ctx context.Context, url string) (blobs []id.ID, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the database: %w", err)
	}
	defer conn.Close(ctx)
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) (err error) {
		if err := w.describe(ctx, tx); err != nil {
			return err
		}
		for _, table := range slices.Sorted(maps.Keys(w.manifest.Tables)) {
			entry, err := w.zip.Create(databaseFolder + table)
			if err == nil {
				_, err = conn.PgConn().CopyTo(ctx, entry, copyStatement(table, w.manifest.Tables[table], "TO STDOUT"))
			}
			if err != nil {
				return fmt.Errorf("copy the table %s: %w", table, err)
			}
		}
		blobs, err = column[id.ID](ctx, tx, "SELECT blob_id::text FROM files UNION SELECT blob_id FROM file_patches WHERE blob_id IS NOT NULL")
		return err
	})
	return blobs, err
}

// describe fills in the manifest. Sequences are not part of the transaction's snapshot, so they are read last, when they are past every row in it.
func (w *Writer) describe(ctx context.Context, tx pgx.Tx) (err error) {
	if w.manifest.Migrations, err = column[string](ctx, tx, "SELECT name FROM migrations ORDER BY name"); err != nil {
		return err
	}
	if w.manifest.Tables, err = byName[[]string](ctx, tx, selectTables); err != nil {
		return err
	}
	w.manifest.Sequences, err = byName[int64](ctx, tx, "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema() AND last_value IS NOT NULL")
	return err
}

func column[T any](ctx context.Context, tx pgx.Tx, query string) ([]T, error) {
	rows, _ := tx.Query(ctx, query) // CollectRows returns its error.
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

func byName[T any](ctx context.Context, tx pgx.Tx, query string) (map[string]T, error) {
	var (
		all   = map[string]T{}
		name  string
		value T
	)
	rows, _ := tx.Query(ctx, query) // ForEachRow returns its error.
	_, err := pgx.ForEachRow(rows, []any{&name, &value}, func() error {
		all[name] = value
		return nil
	})
	return all, err
}

func copyStatement(table string, columns []string, direction string) string {
	return fmt.Sprintf("COPY %s (%s) %s", quote(table), quote(columns...), direction)
}

func quote(names ...string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = pgx.Identifier{name}.Sanitize()
	}
	return strings.Join(quoted, ", ")
}

// LoadDatabase fills an empty database, as a superuser. It is then as old as the backup, and still needs any later migrations.
func (r *Reader) LoadDatabase(ctx context.Context, url string) error {
	if err := r.createTables(ctx, url); err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		// This turns off triggers and foreign keys. What the triggers derive is in the backup too.
		tables := slices.Sorted(maps.Keys(r.manifest.Tables))
		if _, err := tx.Exec(ctx, "SET LOCAL session_replication_role = replica; TRUNCATE "+quote(tables...)); err != nil {
			return err
		}
		for _, table := range tables {
			if err := r.loadTable(ctx, conn, table); err != nil {
				return fmt.Errorf("load the table %s: %w", table, err)
			}
		}
		for name, value := range r.manifest.Sequences {
			if _, err := tx.Exec(ctx, "SELECT setval($1::text::regclass, $2)", quote(name), value); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *Reader) createTables(ctx context.Context, url string) error {
	database, err := db.Open(ctx, url, clockwork.NewRealClock())
	if err != nil {
		return err
	}
	defer database.Close()
	_, err = database.Migrate(ctx, someMigrations{migrations.Files, r.manifest.Migrations})
	return err
}

// someMigrations lists only the named ones of its files.
type someMigrations struct {
	fs.FS
	names []string
}

func (m someMigrations) Glob(pattern string) ([]string, error) {
	return slices.DeleteFunc(slices.Sorted(slices.Values(m.names)), func(name string) bool {
		matches, _ := path.Match(pattern, name)
		return !matches
	}), nil
}

func (r *Reader) loadTable(ctx context.Context, conn *pgx.Conn, table string) error {
	rows, err := r.zip.Open(databaseFolder + table)
	if err != nil {
		return err
	}
	defer rows.Close()
	_, err = conn.PgConn().CopyFrom(ctx, rows, copyStatement(table, r.manifest.Tables[table], "FROM STDIN"))
	return err
}
