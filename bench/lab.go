package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/errand/errand/internal/server/infra/embedded"
)

// postgresSettings are the same for every side. All other settings are PostgreSQL's defaults.
var postgresSettings = map[string]string{
	"fsync":              "on",
	"synchronous_commit": "on",
	// It costs nothing until a database turns it on.
	"shared_preload_libraries": "pg_stat_statements",
	"compute_query_id":         "off",
	"pg_stat_statements.track": "none",
}

// lab is what the benchmarks share: the options, the errand program, a scratch folder and one PostgreSQL.
type lab struct {
	binary string
	quick  bool
	loops  int

	dir             string
	postgres        *embedded.Postgres
	postgresPID     int
	postgresVersion string
}

// size returns full, or tiny under -quick.
func size[T any](l *lab, full, tiny T) T {
	if l.quick {
		return tiny
	}
	return full
}

func (l *lab) open(ctx context.Context) (err error) {
	if l.dir, err = embedded.ScratchDir(); err != nil {
		return err
	}
	if l.binary == "" {
		if err := l.build(ctx); err != nil {
			return err
		}
	}
	if l.postgres, err = embedded.StartPostgres(ctx, l.dir, embedded.PostgresOptions{Settings: postgresSettings}); err != nil {
		return err
	}
	pidFile, err := os.ReadFile(filepath.Join(l.dir, "postgres", "data", "postmaster.pid"))
	if err != nil {
		return err
	}
	line, _, _ := strings.Cut(string(pidFile), "\n")
	if l.postgresPID, err = strconv.Atoi(line); err != nil {
		return err
	}
	return sql(ctx, l.postgres.URL(), "SHOW server_version", &l.postgresVersion)
}

// build compiles errand in its own module, so that it has its own versions of the libraries and none of the caller's flags.
func (l *lab) build(ctx context.Context) error {
	note("building errand")
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/errand/errand").Output()
	if err != nil {
		return fmt.Errorf("find Errand's source: %w; run this in bench/, or give -errand", err)
	}
	l.binary = filepath.Join(l.dir, "errand")
	cmd := exec.CommandContext(ctx, "go", "build", "-o", l.binary, "./cmd/errand")
	cmd.Dir, cmd.Env = strings.TrimSpace(string(root)), append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build errand: %w\n%s", err, output)
	}
	return nil
}

func (l *lab) close() {
	if l.postgres != nil {
		_ = l.postgres.Stop() // its data is of no further use
	}
	_ = os.RemoveAll(l.dir)
}

// newName returns a name for a database or a file.
func newName() string { return "bench_" + strings.ToLower(rand.Text()[:10]) }

// newDatabase returns the URL of an empty database. Drop it before the next side's turn, which its background
// maintenance would slow down.
func (l *lab) newDatabase(ctx context.Context) (databaseURL string, drop func(), err error) {
	u, err := url.Parse(l.postgres.URL())
	if err != nil {
		return "", nil, err
	}
	name := newName()
	u.Path = name
	drop = func() {
		if err := sql(context.WithoutCancel(ctx), l.postgres.URL(), "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
			note("cannot drop a database, which may slow what follows: %v", err)
		}
	}
	return u.String(), drop, sql(ctx, l.postgres.URL(), "CREATE DATABASE "+name)
}

// sql runs a statement on a connection of its own, and scans its one row if there is something to scan into.
func sql(ctx context.Context, databaseURL, statement string, into ...any) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if len(into) > 0 {
		return conn.QueryRow(ctx, statement).Scan(into...)
	}
	_, err = conn.Exec(ctx, statement)
	return err
}
