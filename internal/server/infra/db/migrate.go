package db

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/uptrace/bun"
)

// Migrate runs the SQL files that the database has not had yet, in the order of
// their names, and returns those names.
//
// Each file and the record that it ran commit together, under a lock, so neither
// a crash nor a second server can run one twice. bun's migrator does not ensure that.
func (d *DB) Migrate(ctx context.Context, files fs.FS) (applied []string, err error) {
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return nil, err
	}
	for {
		var next string
		err := d.Transact(ctx, func(tx *Tx) (err error) {
			if next, err = nextMigration(ctx, tx, names); err != nil || next == "" {
				return err
			}
			return runMigration(ctx, tx, files, next)
		})
		if err != nil || next == "" {
			return applied, err
		}
		applied = append(applied, next)
	}
}

func nextMigration(ctx context.Context, tx *Tx, names []string) (string, error) {
	tx.Queue(Lock("migrations"))
	_, err := tx.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY, applied_at timestamptz NOT NULL)")
	if err != nil {
		return "", fmt.Errorf("cannot create tables (%w); make DATABASE_URL's user the owner of the database", err)
	}
	pending, err := pendingAmong(ctx, tx, names)
	if len(pending) == 0 {
		return "", err
	}
	return pending[0], nil
}

// Pending returns the names that Migrate would run, or the error with which it would refuse. It changes nothing.
func (d *DB) Pending(ctx context.Context, files fs.FS) ([]string, error) {
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return nil, err
	}
	var isEmpty bool
	if err := d.NewRaw("SELECT to_regclass('migrations') IS NULL").Scan(ctx, &isEmpty); err != nil {
		return nil, err
	}
	if isEmpty {
		return names, nil
	}
	return pendingAmong(ctx, d, names)
}

func pendingAmong(ctx context.Context, from bun.IDB, names []string) ([]string, error) {
	var done []string
	if err := from.NewRaw("SELECT name FROM migrations").Scan(ctx, &done); err != nil {
		return nil, err
	}
	for _, name := range done {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("the database has the migration %s, which this errand does not know; run a newer errand", name)
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(done, name) }), nil
}

func runMigration(ctx context.Context, tx *Tx, files fs.FS, name string) error {
	script, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	// This bypasses bun, which would read a question mark as a placeholder.
	if _, err := tx.Conn.Conn.ExecContext(ctx, string(script)); err != nil {
		return fmt.Errorf("migration %s: %w", name, err)
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO migrations VALUES (?, ?)", name, tx.Now)
	return err
}
