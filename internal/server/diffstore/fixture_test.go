package diffstore

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/blob"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/infra/wake"
	"github.com/errand/errand/internal/testkit/testenv"
	"github.com/errand/errand/migrations"
)

func TestMain(m *testing.M) {
	// The command line may still set others.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "25")
	testenv.Main(m)
}

type fixture struct {
	*Store
	t       require.TestingT
	ctx     context.Context
	clock   *clockwork.FakeClock
	blobDir string
	session id.ID
}

// newFixture returns a store with one session. Its sessions table has only ids.
func newFixture(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	return openFixture(t)
}

func openFixture(t testing.TB) fixture {
	t.Helper()
	f := fixture{t: t, ctx: t.Context(), clock: clockwork.NewFakeClock(), blobDir: t.TempDir()}
	database, err := db.Open(f.ctx, testenv.Database(t), f.clock)
	require.NoError(t, err)
	t.Cleanup(func() { _ = database.Close() })
	_, err = database.Migrate(f.ctx, migrations.Files)
	require.NoError(t, err)
	_, err = database.ExecContext(f.ctx, `ALTER TABLE sessions RENAME TO real_sessions;
		CREATE TABLE sessions (id typeid PRIMARY KEY);
		ALTER TABLE diffs DROP CONSTRAINT diffs_session_id_fkey, ADD FOREIGN KEY (session_id) REFERENCES sessions ON DELETE CASCADE;
		ALTER TABLE file_patches DROP CONSTRAINT file_patches_session_id_fkey, ADD FOREIGN KEY (session_id) REFERENCES sessions ON DELETE CASCADE`)
	require.NoError(t, err)
	blobs, err := blob.Open(f.blobDir)
	require.NoError(t, err)
	f.Store = NewStore(database, blobs, job.NewOutbox(database, wake.NewBus()))
	return f.inNewSession()
}

func (f fixture) inNewSession() fixture {
	f.session = id.New(id.Session)
	_, err := f.db.ExecContext(f.ctx, "INSERT INTO sessions VALUES (?)", f.session)
	require.NoError(f.t, err)
	return f
}

func (f fixture) transact(do func(*db.Tx) error) { require.NoError(f.t, f.db.Transact(f.ctx, do)) }

func (f fixture) prepare(patch string) *Prepared {
	p, err := f.Prepare(f.ctx, f.session, "patch", strings.NewReader(patch))
	require.NoError(f.t, err)
	return p
}

func (f fixture) commit(p *Prepared, omitted ...*OmittedPath) (diffID id.ID) {
	defer f.Release(f.ctx, p)
	f.transact(func(tx *db.Tx) (err error) {
		diffID, err = f.Add(f.ctx, tx, NewDiff{SessionID: f.session, FromRef: "from", ToRef: "to", Patch: p, Omitted: omitted})
		return err
	})
	return diffID
}

func (f fixture) add(patches ...string) id.ID { return f.commit(f.prepare(strings.Join(patches, ""))) }

func (f fixture) remove(diffIDs ...id.ID) {
	f.transact(func(tx *db.Tx) error { return f.Delete(f.ctx, tx, diffIDs...) })
}

func (f fixture) diff(diffID id.ID, excludes ...string) *Diff {
	diffs, err := f.Diffs(f.ctx, []id.ID{diffID}, excludes)
	require.NoError(f.t, err)
	return diffs[diffID]
}

func (f fixture) page(d *Diff, path string, r keyset.Request) *keyset.Page[FileDiff] {
	pages, err := f.Files(f.ctx, []*Diff{d}, path, r)
	require.NoError(f.t, err)
	return pages[d.ID]
}

func (f fixture) files(d *Diff) []*FileDiff {
	return f.page(d, "", keyset.Request{Size: keyset.MaxSize}).Nodes
}

func (f fixture) download(d *Diff) string {
	var out bytes.Buffer
	require.NoError(f.t, f.WritePatch(f.ctx, &out, d))
	require.EqualValues(f.t, d.Size, out.Len())
	return out.String()
}

func (f fixture) shown(d *Diff) string {
	patches, err := f.Patches(f.ctx, []*Diff{d})
	require.NoError(f.t, err)
	return patches[d.ID]
}

func (f fixture) rows(table string) int {
	n, err := f.db.NewSelect().Table(table).Count(f.ctx)
	require.NoError(f.t, err)
	return int(n)
}

func (f fixture) blobCount() (n int) {
	require.NoError(f.t, filepath.WalkDir(f.blobDir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			n++
		}
		return err
	}))
	return n
}

// workAfter moves the clock, and does jobs until none is due.
func (f fixture) workAfter(wait time.Duration) {
	f.clock.Advance(wait)
	for {
		j, err := db.One[job.Job](f.ctx, f.db.NewSelect().Model((*job.Job)(nil)).Where("due_at <= ?", f.db.Now()))
		require.NoError(f.t, err)
		if j == nil {
			return
		}
		require.NoError(f.t, f.jobs.Do(f.ctx, *j, f.Handlers()[j.Kind]))
	}
}

func paths(files []*FileDiff) []string {
	names := []string{}
	for _, f := range files {
		names = append(names, f.Path)
	}
	return names
}

func requireFault(t *testing.T, err error, code fault.Code, field, words string) {
	t.Helper()
	var coded *fault.Error
	require.ErrorAs(t, err, &coded)
	require.Equal(t, code, coded.Code)
	require.Equal(t, field, coded.Field)
	require.Contains(t, coded.Message, words)
}

// added is the patch of a new file with n copies of a line.
func added(path, line string, n int) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1,%d @@\n", path, n) +
		strings.Repeat("+"+line+"\n", n)
}

func small(path string) string { return added(path, "line", 1) }
func large(path string) string { return added(path, strings.Repeat("x", maxRowSize), 1) }

func renamed(from, to string) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[2]s\nsimilarity index 100%%\nrename from %[1]s\nrename to %[2]s\n", from, to)
}

// repo is a git repository that is isolated from the machine's git configuration.
type repo struct {
	t   require.TestingT
	dir string
}

func newRepo(t *testing.T) repo {
	t.Helper()
	r := repo{t, t.TempDir()}
	r.git("", "init", "--quiet", "--template=")
	return r
}

func (r repo) command(input string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), "git", append([]string{"-c", "core.ignoreCase=false", "-c", "core.fsync=none"}, args...)...)
	cmd.Dir, cmd.Stdin = r.dir, strings.NewReader(input)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

func (r repo) git(input string, args ...string) string {
	var problems bytes.Buffer
	cmd := r.command(input, args...)
	cmd.Stderr = &problems
	out, err := cmd.Output()
	require.NoError(r.t, err, "git %s: %s", args, &problems)
	return string(out)
}

// The modes of git's entries.
const (
	plain      = "100644"
	executable = "100755"
	symlink    = "120000"
	gitlink    = "160000"
)

type (
	entry struct{ mode, content string }
	tree  map[string]entry
)

// commit writes trees as the refs refs/heads/0, refs/heads/1 and so on. It needs no
// files on disk, so names that the machine's file system would refuse work too.
func (r repo) commit(trees ...tree) {
	var script strings.Builder
	for i, files := range trees {
		fmt.Fprintf(&script, "reset refs/heads/%[1]d\ncommit refs/heads/%[1]d\ncommitter Bot <bot@example.com> 0 +0000\ndata 0\n", i)
		for name, e := range files {
			var quoted strings.Builder
			for _, c := range []byte(name) {
				fmt.Fprintf(&quoted, `\%03o`, c)
			}
			if e.mode == gitlink {
				fmt.Fprintf(&script, "M %s %040x \"%s\"\n", e.mode, len(e.content)+1, &quoted)
			} else {
				fmt.Fprintf(&script, "M %s inline \"%s\"\ndata %d\n%s\n", e.mode, &quoted, len(e.content), e.content)
			}
		}
	}
	r.git(script.String(), "fast-import", "--quiet", "--force")
}

func (r repo) diff(before, after tree, flags ...string) string {
	r.commit(before, after)
	return r.git("", append(append([]string{"diff", "--binary"}, flags...), "refs/heads/0", "refs/heads/1")...)
}
