//go:build interop && linux

package main_test

import (
	"archive/zip"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/server/infra/embedded"
)

// upEmbedded starts "errand up" with a database of its own.
func (u *user) upEmbedded() *process {
	p := u.start(append([]string{"up"}, obeyingAgent...)...)
	p.await("Ctrl-C")
	return p
}

// withNewDataDir returns the same user on a machine whose PostgreSQL is in a folder.
func (u *user) withNewDataDir(postgres string) *user {
	dir := filepath.Join(scratchDir(u.t), "new data")
	other := u.with("ERRAND_DATA_DIR="+dir, "ERRAND_POSTGRES_BIN="+postgres)
	other.dataDir = dir
	return other
}

// twoPostgresVersions returns the folders of an older and a newer major version.
func twoPostgresVersions(t *testing.T) (older, newer string) {
	t.Helper()
	usual, err := embedded.Inspect(t.Context(), scratchDir(t))
	require.NoError(t, err)
	other, err := exec.LookPath("postgres14")
	require.NoError(t, err, "run `scripts/install-tools postgres14`")
	other, err = filepath.EvalSymlinks(other)
	require.NoError(t, err)
	// Under root, PostgreSQL runs as another user, who may not be able to enter the checkout.
	reachable := scratchDir(t)
	output, err := exec.CommandContext(t.Context(), "cp", "-a", filepath.Dir(filepath.Dir(other)), filepath.Join(reachable, "14")).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return filepath.Join(reachable, "14", "bin"), usual.BinDir
}

func TestABackupOfARunningServerIsRestoredElsewhereOnANewerPostgres(t *testing.T) {
	older, newer := twoPostgresVersions(t)
	u := newUser(t).with("ERRAND_POSTGRES_BIN=" + older)
	u.write("README", "Hello\n")
	u.git("init", "--initial-branch", "main")
	u.commit("Begin")
	up := u.upEmbedded()
	done := u.ok("run", "printf 'tab\\t \\\\N é' >odd", "--then", "echo 2 >two; errand deliver odd", "--detach")
	u.ok("task", "follow", done)
	branch := u.ok("run", "echo 1 >work", "--worktree", "--detach")
	u.ok("task", "follow", branch)
	asking := u.ok("run", "errand ask Which?; echo ran >>log", "--then", "echo later >>log", "--detach")
	u.awaitOutput("Which", "inbox")
	reading := func(u *user) []string {
		return []string{u.ok("diff", done, "--each"), u.ok("task", "download", done, "--stdout"), u.ok("queue", done, "--json"), u.ok("audit", "--json")}
	}
	oldToken, madeWithIt := u.stored("token"), decode[struct{ Secret string }](u, "token", "create", "Dashboard").Secret
	require.NotEmpty(t, madeWithIt)
	before := reading(u)

	file := decode[struct{ Path string }](u, "backup", t.TempDir()).Path
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Contains(t, u.fails("backup", file), "exists already")
	archive, err := zip.OpenReader(file)
	require.NoError(t, err)
	defer archive.Close()
	for _, entry := range archive.File {
		opened, err := entry.Open()
		require.NoError(t, err)
		content, err := io.ReadAll(opened)
		require.NoError(t, err)
		for _, token := range []string{"token", "bot-token"} {
			assert.NotContains(t, string(content), u.stored(token), entry.Name)
		}
	}
	for place, cause := range map[string]string{".": "in the git repository", "~": "no folder", "": "no folder", "../backups": "no folder"} {
		assert.Contains(t, u.fails("backup", place), cause)
	}
	assert.Contains(t, u.fails("restore", file), "is not empty")
	up.interrupt().exits(0)
	u.ok("backup", t.TempDir())
	require.NoError(t, os.RemoveAll(u.dataDir))

	moved := u.withNewDataDir(newer)
	assert.Contains(t, moved.ok("restore", file), asking)
	assert.Greater(t, moved.stored("postgres/data/PG_VERSION"), "14")
	moved.upEmbedded()
	assert.Equal(t, before, reading(moved))
	moved.with("ERRAND_TOKEN="+oldToken).fails("task", "list")
	moved.with("ERRAND_TOKEN="+madeWithIt).ok("task", "list")
	assert.Len(t, decode[[]client.Task](moved, "task", "list", "--search", "printf"), 1)
	assert.Contains(t, moved.ok("inbox"), "restored from a backup")

	moved.ok("undo", done, "2", "--yes")
	assert.NoFileExists(t, filepath.Join(u.dir, "two"))
	moved.ok("queue", "add", branch, "echo 2 >>work")
	moved.ok("queue", "follow", branch)
	moved.ok("land", branch)
	assert.Equal(t, "1\n2\n", u.read("work"))
	moved.ok("queue", "skip", asking)
	assert.Regexp(t, `echo later >>log +waits`, moved.ok("queue", asking))
	moved.ok("queue", "auto", asking, "on")
	moved.ok("queue", "follow", asking)
	assert.Equal(t, "later\n", u.read("log"))

	hidden := decode[struct{ Path string }](moved, "backup").Path
	moved.ok("run", "for f in '"+file+"' '"+hidden+"'; do head -c 2 \"$f\"; done >seen || true")
	assert.Equal(t, "PK", u.read("seen"), "an agent cannot read a backup in the default place")

	require.NoError(t, os.RemoveAll(filepath.Join(moved.dataDir, "files")))
	assert.Contains(t, moved.fails("backup", t.TempDir()), "lacks 1 uploaded file")
}

// testdata/backup.zip was written by the first release that had the command, and must never be made again.
func TestABackupIsRestoredWholeOrNotAtAll(t *testing.T) {
	u := newUser(t)
	released, err := filepath.Abs("testdata/backup.zip")
	require.NoError(t, err)
	whole := readFile(t, released)
	u.write("cut.zip", whole[:len(whole)/2])
	for file, cause := range map[string]string{
		"cut.zip": "not a whole backup", "none.zip": "cannot read the backup",
		u.alter(released, "errand-backup.json", "0001_accounts", "0099_later"): "with a newer errand",
		u.alter(released, "database/tasks", "\t", ""):                          "nothing was restored",
	} {
		assert.Contains(t, u.fails("restore", file), cause)
		assert.Subset(t, []string{".gitignore", "lock"}, entries(t, u.dataDir))
	}
	assert.Contains(t, u.fails("backup", "new.zip"), "has no database")
	u.save("mine/postgres/notes.sql", "Mine")
	assert.Contains(t, u.with("HOME="+u.dir).fails("restore", released, "--data-dir=~/mine"), "is not empty")
	assert.Equal(t, []string{"postgres"}, entries(t, filepath.Join(u.dir, "mine")))

	u.ok("restore", released)
	u.start("up").await("Ctrl-C")
	task := decode[[]client.Task](u, "task", "list")[0].Id
	assert.Contains(t, u.ok("diff", task), "+kept")
	assert.Equal(t, "kept", u.ok("task", "download", task, "--stdout"))
}

// alter returns a copy of a ZIP file in which one entry has some text replaced.
func (u *user) alter(file, name, old, replacement string) string {
	r, err := zip.OpenReader(file)
	require.NoError(u.t, err)
	defer r.Close()
	altered, err := os.Create(filepath.Join(u.t.TempDir(), "altered.zip"))
	require.NoError(u.t, err)
	defer altered.Close()
	w := zip.NewWriter(altered)
	for _, entry := range r.File {
		if entry.Name != name {
			require.NoError(u.t, w.Copy(entry))
			continue
		}
		opened, err := entry.Open()
		require.NoError(u.t, err)
		content, err := io.ReadAll(opened)
		require.NoError(u.t, err)
		out, err := w.Create(name)
		require.NoError(u.t, err)
		_, err = io.WriteString(out, strings.Replace(string(content), old, replacement, 1))
		require.NoError(u.t, err)
	}
	require.NoError(u.t, w.Close())
	return altered.Name()
}
