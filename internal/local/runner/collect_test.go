//go:build linux || darwin

package runner_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/testkit/apptest"
)

// snapshotsHold reports whether any shadow repository has a file with one line of text.
func (w *world) snapshotsHold(line string) bool {
	blob := w.inProject("echo " + line + " | git hash-object --stdin")
	stores, err := filepath.Glob(filepath.Join(w.config.Dir, "shadows", "*"))
	require.NoError(w.t, err)
	for _, store := range stores {
		if exec.CommandContext(w.t.Context(), "git", "--git-dir", store, "cat-file", "-e", blob).Run() == nil {
			return true
		}
	}
	return false
}

func (w *world) collect(api *client.Client) []string {
	notes, err := runner.Collect(w.t.Context(), w.config.Dir, api, runner.DefaultRetention)
	require.NoError(w.t, err)
	return notes
}

func TestDeletingATaskFreesItsSnapshotsAndNoOthers(t *testing.T) {
	w := newWorld(t)
	w.startRunner()
	// So many files are stored as a pack.
	deleted := w.queue("echo A=private >.env; for n in $(seq 120); do echo $n >f$n; done")
	w.await(deleted.task, client.TaskStatusCompleted)
	w.inProject("rm .env; echo before >a")
	kept := w.queue("echo after >a")
	w.await(kept.task, client.TaskStatusCompleted)
	require.True(t, w.snapshotsHold("A=private"))

	_, err := client.DeleteTask(t.Context(), w.admin, deleted.task)
	require.NoError(t, err)

	agenttest.Eventually(t, "the secret to go", func() bool { return !w.snapshotsHold("A=private") })
	kept.undo(0)
	w.await(kept.task, client.TaskStatusCompleted)
	assert.Equal(t, "before\n", w.read("a"))
}

func TestOldSnapshotsAndIdleWorktreesAreDeletedAndTheSessionContinues(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository)
	w.startRunner()
	s := w.queueInWorktree("echo one >a")
	w.await(s.task, client.TaskStatusCompleted)
	s.complete("echo two >a")
	w.awaitAllSent()
	assert.Empty(t, w.collect(nil))
	require.True(t, w.snapshotsHold("one"))
	require.DirExists(t, s.worktree())

	w.shell(w.config.Dir, "find shadows/*/refs sessions -type f -exec touch -t 200001010000 {} +")
	assert.Empty(t, w.collect(nil))

	assert.False(t, w.snapshotsHold("one"))
	assert.NoDirExists(t, s.worktree())
	s.complete("cp a b")
	assert.Equal(t, "a b", paths(s.get(changedFiles)))
	assert.Equal(t, "two", w.inProject("git show "+s.branch()+":b"))
	s.undo(0)
	var message string
	agenttest.Eventually(t, "the undo to fail", func() bool {
		message = s.server.Admin.Do(`query($id: ID!) { task(id: $id) { executions { nodes { error { message } } } } }`, apptest.Vars{"id": s.task}).
			Get("task.executions.nodes.#.error.message|0").Str
		return message != ""
	})
	assert.Contains(t, message, "pruned")
}

func TestStoppedRunnersFolderIsCollectedOnlyByWhatItsOwnServerSays(t *testing.T) {
	w := newWorld(t)
	stop := w.startRunner()
	s := w.queue("echo one >a")
	w.await(s.task, client.TaskStatusCompleted)
	stop()
	other := apptest.Start(t)
	stranger, err := client.New(other.URL, other.Admin.Token)
	require.NoError(t, err)

	limited := w.server.Admin.Do(`mutation { createToken(input: {name: "one project", projects: ["elsewhere"]}) { secret } }`).Get("createToken.secret").Str

	assert.Len(t, w.collect(stranger), 1)
	assert.Len(t, w.collect(w.admin.WithToken(limited)), 1)
	assert.Empty(t, w.collect(w.admin))
	assert.True(t, w.snapshotsHold("one"))

	_, err = client.DeleteTask(t.Context(), w.admin, s.task)
	require.NoError(t, err)
	assert.Empty(t, w.collect(w.admin))
	assert.False(t, w.snapshotsHold("one"))
}

func TestWorktreeThatAPersonHasMadeCleanReleasesItsBranch(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository)
	w.startRunner()
	s := w.queueInWorktree("git bisect start")
	s.held()
	w.awaitAllSent()
	w.shell(s.worktree(), "git bisect reset")

	assert.Empty(t, w.collect(nil))

	assert.Equal(t, s.branch(), w.inProject("git switch -q "+s.branch()+"; git branch --show-current"))
}
