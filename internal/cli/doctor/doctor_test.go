package doctor

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/testkit/testenv"
	"github.com/errand/errand/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// lines formats findings as "status check: detail → fix", and checks that exactly those that are not OK have a fix.
func lines(t *testing.T, findings []Finding) string {
	t.Helper()
	var b strings.Builder
	for _, f := range findings {
		assert.Equal(t, f.Status == OK, f.Fix == "", "%+v", f)
		fmt.Fprintf(&b, "%s %s: %s → %s\n", f.Status, f.Check, f.Detail, f.Fix)
	}
	return b.String()
}

func TestDatabaseIsFollowedFromEmptyToNewerThanTheProgram(t *testing.T) {
	t.Parallel()
	s := Settings{DatabaseURL: testenv.Database(t), RedisURL: testenv.Redis(t), FilesDir: filepath.Join(t.TempDir(), "files"), Clock: clockwork.NewRealClock()}
	database, err := db.Open(t.Context(), s.DatabaseURL, s.Clock)
	require.NoError(t, err)
	defer database.Close()
	examine := func() string { return lines(t, Run(t.Context(), s)) }
	execute := func(statement string) {
		_, err := database.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}

	assert.Regexp(t, `(?s)ok postgres.*warning durability: fsync is off.*ok clock.*warning migrations: \d+ pending, from 0001.*ok redis.*ok files`, examine())
	var tables int
	require.NoError(t, database.NewRaw("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").Scan(t.Context(), &tables))
	assert.Zero(t, tables)
	assert.NoDirExists(t, s.FilesDir)

	_, err = database.Migrate(t.Context(), migrations.Files)
	require.NoError(t, err)
	execute("INSERT INTO jobs (subject, kind, due_at, hand_over_at) VALUES ('task_1', 'slot', now() + '1 hour', now() + '1 hour')")
	assert.Regexp(t, `ok migrations.*\nok jobs.*\nok secret key`, examine())

	s.Clock, s.SecretKey = clockwork.NewFakeClockAt(time.Now().Add(2*time.Hour)), "short"
	assert.Regexp(t, `(?s)warning clock: .* ahead of PostgreSQL.*failure jobs: 1 due.*errand worker.*failure secret key: the secret key is too short`, examine())
	s.Clock = clockwork.NewFakeClockAt(time.Now().Add(-time.Hour))
	assert.Contains(t, examine(), "behind PostgreSQL")

	execute("INSERT INTO migrations VALUES ('9999_future.sql', now())")
	assert.Regexp(t, `failure migrations: .*9999_future.* → run a newer errand\nok redis`, examine())
}

func TestEachUnreachableServiceIsReportedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))

	for _, place := range []string{gone.Listener.Addr().String(), "[malformed"} {
		api, err := client.New(gone.URL, "hunter2")
		require.NoError(t, err)
		report := lines(t, Run(t.Context(), Settings{
			DatabaseURL: "postgres://errand:hunter2@" + place + "/errand", RedisURL: "redis://:hunter2@" + place,
			FilesDir: file, Server: api, HasToken: true, Clock: clockwork.NewRealClock(),
		}))
		assert.Regexp(t, `^failure postgres: .*DATABASE_URL.*\nfailure redis: .*\nfailure files: cannot write.*\n.* disk: .*\nfailure server: cannot reach.*\n$`, report)
		assert.NotContains(t, report, "hunter2")
	}
}

func TestRedisThatTakesNoWritesIsAFailure(t *testing.T) {
	t.Parallel()
	full := miniredis.RunT(t)
	full.Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool {
		if command == "SET" {
			peer.WriteError("OOM command not allowed")
		}
		return command == "SET"
	})
	assert.Regexp(t, `^failure redis: .* takes no writes \(OOM`, lines(t, Run(t.Context(), Settings{RedisURL: "redis://" + full.Addr()})))
}

func TestBucketThatCannotBeUsedIsAFailure(t *testing.T) {
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer store.Close()
	t.Setenv("AWS_ACCESS_KEY_ID", "errand")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
	s := Settings{FilesURL: "s3://errand?region=here&endpoint=" + store.URL}

	report := lines(t, Run(t.Context(), s))
	assert.Regexp(t, `^failure files: the file store s3://errand .*\n$`, report)
	assert.NotContains(t, report, "hunter2")
	s.FilesDir = t.TempDir()
	assert.Contains(t, lines(t, Run(t.Context(), s)), "failure files: both")
}

func TestStatusesOnEitherSideOfEachThreshold(t *testing.T) {
	t.Parallel()
	for want, judge := range map[string]func(*checker){
		"failure postgres: version 13.9":        func(e *checker) { e.reportPostgresServer(postgresFacts{Major: 13, Version: "13.9"}) },
		"failure postgres: the database is":     func(e *checker) { e.reportPostgresServer(postgresFacts{Major: 14, IsReadOnly: true}) },
		"failure postgres: this user may not":   func(e *checker) { e.reportPostgresServer(postgresFacts{Major: 14}) },
		"ok postgres":                           func(e *checker) { e.reportPostgresServer(postgresFacts{Major: 14, MayCreate: true}) },
		"warning durability: synchronous":       func(e *checker) { e.reportDurability(postgresFacts{Fsync: "on", SynchronousCommit: "off"}) },
		"ok durability":                         func(e *checker) { e.reportDurability(postgresFacts{Fsync: "on", SynchronousCommit: "local"}) },
		"warning connections: 1 of 39":          func(e *checker) { e.reportConnections(postgresFacts{Connections: 39, InUse: 1}, 20) },
		"warning connections: 78 of 97":         func(e *checker) { e.reportConnections(postgresFacts{Connections: 97, InUse: 78}, 20) },
		"ok connections: 77 of 97 .* 4 process": func(e *checker) { e.reportConnections(postgresFacts{Connections: 97, InUse: 77}, 20) },
		"failure disk":                          func(e *checker) { e.reportDisk("d", fullDisk-1) },
		"warning disk":                          func(e *checker) { e.reportDisk("d", lowDisk-1) },
		"ok disk: 2.0 GiB":                      func(e *checker) { e.reportDisk("d", lowDisk) },
		"warning git: none":                     func(e *checker) { e.reportGit("") },
		"warning git: .* for diffs":             func(e *checker) { e.reportGit("git version 2.31.1") },
		"warning git: .* for undo":              func(e *checker) { e.reportGit("git version 2.37.1 (Apple Git-137.1)") },
		"ok git: version 2.38":                  func(e *checker) { e.reportGit("git version 2.38.0.windows.1") },
		"ok git: version 3":                     func(e *checker) { e.reportGit("git version 3.0.0") },
	} {
		var e checker
		judge(&e)
		assert.Regexp(t, "^"+want, lines(t, e.findings))
	}
	for url, want := range map[string]bool{
		"http://errand.example.com": true, "https://errand.example.com": false, "http://localhost:7070": false, "http://[::1]:7070": false,
	} {
		assert.Equal(t, want, isUnencryptedRemote(url), url)
	}
}
