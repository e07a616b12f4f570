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
	runs   int
	// env is added to the environment of the programs that are started.
	env []string

	// source is the root of Errand's module.
	source          string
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

// repeat returns the rows of each run.
func (l *lab) repeat(once func() ([]row, error)) (all []row, _ error) {
	for range l.runs {
		rows, err := once()
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

func (l *lab) open(ctx context.Context) (err error) {
	if l.dir, err = embedded.ScratchDir(); err != nil {
		return err
	}
	if l.source, err = output(ctx, "", nil, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/errand/errand"); err != nil {
		return fmt.Errorf("find Errand's source: %w; run this in bench/", err)
	}
	if l.binary == "" {
		if l.binary, err = l.build(ctx, l.source); err != nil {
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
func (l *lab) build(ctx context.Context, source string) (binary string, _ error) {
	note("building errand in %s", source)
	binary = filepath.Join(l.dir, newName(), "errand")
	_, err := output(ctx, source, append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false"), "go", "build", "-o", binary, "./cmd/errand")
	return binary, err
}

// firstRelease is the commit that some measures compare with.
const firstRelease = "d898539"

// firstReleaseSource unpacks that commit, unless it has been.
func (l *lab) firstReleaseSource(ctx context.Context) (dir string, err error) {
	dir = filepath.Join(l.dir, firstRelease)
	if os.Mkdir(dir, 0o700) == nil {
		_, err = output(ctx, l.source, nil, "bash", "-c", `set -o pipefail; git archive "$0" | tar -x -C "$1" && go -C "$1" mod download`, firstRelease, dir)
	}
	return dir, err
}

// output runs a program to its end. With a nil env it gets this one's.
func output(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
	printed, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", program, err, printed, &stderr)
	}
	return strings.TrimSpace(string(printed)), nil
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
