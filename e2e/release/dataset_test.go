//go:build linux || darwin

package release

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
	"github.com/errand/errand/migrations"
)

// A data set's data.zip holds:
//
//	manifest.json   a manifest
//	tables/*.csv    the database
//	files/          the file store
//	runner/         a runner's folder, in which rootMark stands for the place of the archive's root
//	project/        the directory that it works in
const (
	rootMark  = "/ROOT"
	publicURL = "https://errand.example.com"
)

type manifest struct {
	Now        time.Time
	Migrations []string
	// Sequences is SQL that sets them.
	Sequences string
	// Names are the ids and the secrets that tests use.
	Names map[string]string
}

// installation is a server with its data, in a folder that is laid out as the archive is.
type installation struct {
	*apptest.Server
	manifest
	t    *testing.T
	root string
}

func withPublicURL(s *apptest.Server) { s.Config.PublicURL = publicURL }

func newRoot(t *testing.T) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return root
}

func (in *installation) path(name ...string) string {
	return filepath.Join(in.root, filepath.Join(name...))
}

func connect(t *testing.T, databaseURL string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return conn
}

func column(t *testing.T, conn *pgx.Conn, query string) []string {
	t.Helper()
	rows, _ := conn.Query(t.Context(), query)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	return values
}

const allTables = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename <> 'migrations'`

// pack writes a stopped installation's archive.
func (in *installation) pack(archive string) {
	t, conn := in.t, connect(in.t, in.Config.DatabaseURL)
	in.Now, in.Migrations = in.Clock.Now().UTC(), column(t, conn, `SELECT name FROM migrations ORDER BY 1`)
	in.Sequences = strings.Join(column(t, conn, `SELECT format('SELECT setval(%L, %s);', sequencename, last_value) FROM pg_sequences WHERE last_value > 0`), "")
	described, err := json.Marshal(in.manifest)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(in.path("manifest.json"), described, 0o600))
	require.NoError(t, os.Mkdir(in.path("tables"), 0o700))
	for _, table := range column(t, conn, allTables) {
		var rows bytes.Buffer
		_, err := conn.PgConn().CopyTo(t.Context(), &rows, "COPY "+table+" TO STDOUT (FORMAT csv, HEADER)")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(in.path("tables", table+".csv"), rows.Bytes(), 0o600))
	}
	require.NoError(t, os.RemoveAll(in.path("runner", "bin")))
	in.moveRunner(in.root, rootMark)

	var packed bytes.Buffer
	zipper := zip.NewWriter(&packed)
	require.NoError(t, zipper.AddFS(os.DirFS(in.root)))
	require.NoError(t, zipper.Close())
	require.NoError(t, os.WriteFile(archive, packed.Bytes(), 0o600))
}

// open restores a data set as its release left it, and starts the current server on it, without a worker. The edits
// are SQL that changes the data before the server starts.
func open(t *testing.T, set string, edits ...string) *installation {
	t.Helper()
	in := &installation{t: t, root: newRoot(t)}
	archive, err := zip.OpenReader(filepath.Join(set, "data.zip"))
	require.NoError(t, err)
	defer archive.Close()
	require.NoError(t, os.CopyFS(in.root, archive))
	readJSON(t, in.path("manifest.json"), &in.manifest)
	in.moveRunner(rootMark, in.root)

	databaseURL := testenv.Database(t)
	in.migrateAsReleased(databaseURL)
	conn := connect(t, databaseURL)
	in.fillTables(conn)
	for _, edit := range edits {
		_, err := conn.Exec(t.Context(), edit)
		require.NoError(t, err)
	}
	in.Server = apptest.StartOn(t, databaseURL, in.path("files"), in.Now, withPublicURL, apptest.WithoutWorker)
	in.Admin = in.As(in.Names["adminToken"])
	return in
}

func (in *installation) migrateAsReleased(databaseURL string) {
	released := fstest.MapFS{}
	for _, name := range in.Migrations {
		script, err := fs.ReadFile(migrations.Files, name)
		require.NoError(in.t, err)
		released[name] = &fstest.MapFile{Data: script}
	}
	database, err := db.Open(in.t.Context(), databaseURL, clockwork.NewRealClock())
	require.NoError(in.t, err)
	defer database.Close()
	_, err = database.Migrate(in.t.Context(), released)
	require.NoError(in.t, err)
}

func (in *installation) fillTables(conn *pgx.Conn) {
	t := in.t
	_, err := conn.Exec(t.Context(), "SET session_replication_role = replica;"+in.Sequences) // which runs no triggers
	require.NoError(t, err)
	for _, table := range column(t, conn, allTables) {
		content, err := os.ReadFile(in.path("tables", table+".csv"))
		require.NoError(t, err)
		header, rows, _ := strings.Cut(string(content), "\n")
		_, err = conn.PgConn().CopyFrom(t.Context(), strings.NewReader(rows),
			fmt.Sprintf(`COPY %s ("%s") FROM STDIN (FORMAT csv)`, table, strings.ReplaceAll(header, ",", `","`)))
		require.NoError(t, err, table)
	}
}

// moveRunner rewrites the paths in the runner's folder for a different root.
func (in *installation) moveRunner(from, to string) {
	shadowOf := func(dir string) string {
		hash := sha256.Sum256([]byte(dir))
		return in.path("runner", "shadows", hex.EncodeToString(hash[:10]))
	}
	matching := func(patterns ...string) (paths []string) {
		for _, pattern := range patterns {
			found, err := filepath.Glob(in.path(pattern))
			require.NoError(in.t, err)
			paths = append(paths, found...)
		}
		return paths
	}
	for _, dir := range matching("project", "runner/worktrees/*") {
		dir = strings.TrimPrefix(dir, in.root)
		if err := os.Rename(shadowOf(from+dir), shadowOf(to+dir)); !errors.Is(err, fs.ErrNotExist) {
			require.NoError(in.t, err)
		}
	}
	for _, path := range matching("runner/projects.json", "runner/*/*/*.json", "runner/worktrees/*/.git", "project/.git/worktrees/*/gitdir") {
		record, err := os.ReadFile(path)
		require.NoError(in.t, err)
		require.NoError(in.t, os.WriteFile(path, bytes.ReplaceAll(record, []byte(from), []byte(to)), 0o600))
	}
}

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, into))
}
