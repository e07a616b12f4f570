//go:build linux || darwin

package runner_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

// outside is the subject line of the commit of changes that no prompt made.
const outside = "* Keep changes made outside a prompt\n"

func (s session) branch() string { return s.get("branch").Get("branch").Str }

func (s session) worktree() string { return filepath.Join(s.config.Dir, "worktrees", s.id) }

// commits lists the subject and the files of each commit that the session added, oldest first.
func (s session) commits() string {
	return s.inProject("git log --reverse --format='* %s' --name-only main.." + s.branch() + " | grep .")
}

func TestWorktreesRunSideBySideAndEachPromptIsOneCommit(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository)
	w.config.Setup = `echo prepared; echo "$ERRAND_PROJECT_DIR" >>made-by-setup`
	w.server.Admin.Do(`mutation($id: ID!) { updateBot(id: $id, input: {maxConcurrency: 3}) { bot { id } } }`, map[string]any{"id": w.botID})
	w.startRunner()
	inPlace := w.run("echo $$ >pid\n" + gate)
	other := w.queueInWorktree("echo $$ >pid\n" + gate)
	w.pid("pid")
	agenttest.PID(t, filepath.Join(other.worktree(), "pid"))

	s := w.queueInWorktree("echo a >a")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, "prepared\n", w.log(s.task))
	w.shell(s.worktree(), "echo note >left-by-a-person")
	s.send("echo b >b; false")
	w.await(s.task, client.TaskStatusFailed)
	s.undo(0)
	w.await(s.task, client.TaskStatusCompleted)

	assert.Regexp(t, `^errand/tidy-up-\w+$`, s.branch())
	assert.NotEqual(t, s.branch(), other.branch())
	assert.Equal(t, w.inProject("git rev-parse main"), s.get("baseCommit").Get("baseCommit").Str)
	assert.Equal(t, []string{"a", "b", "a"}, s.changes())
	assert.Equal(t, outside+"made-by-setup\n* echo a >a\na\n"+outside+"left-by-a-person\n* echo b >b; false\nb\n* Undo “echo a >a”\na", s.commits())
	assert.Equal(t, w.inProject("pwd -P"), w.shell(s.worktree(), "cat made-by-setup"), "it ran once")
	assert.Equal(t, "README\npid", w.inProject("ls"))
	assert.Equal(t, client.TaskStatusInProgress, w.execution(inPlace).Status)
}

func TestSetupRunsAgainUntilItHasSucceeded(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository)
	w.config.Setup = `echo >>tries; case $(wc -l <tries | tr -d ' ') in 1) exit 7;; 2) echo $$ >pid; sleep 600;; esac`
	w.startRunner()

	s := w.queueInWorktree("echo a >a")
	failure := w.await(s.task, client.TaskStatusFailed).Error
	assert.Equal(t, "SETUP_FAILED", failure.Code)
	assert.Contains(t, failure.Message, "exited with status 7")

	s.send("echo b >b")
	setup := agenttest.PID(t, filepath.Join(s.worktree(), "pid"))
	_, err := client.StopTask(t.Context(), w.admin, s.task)
	require.NoError(t, err)
	s.send("echo c >c")
	w.await(s.task, client.TaskStatusCompleted)
	assert.False(t, agenttest.Alive(setup))
	assert.Equal(t, outside+"pid\ntries\n* echo c >c\nc", s.commits())
	assert.Contains(t, s.subtasks()[0].Get("noDiffReason").Str, "before the agent started")
}

func TestNextRunnerEndsTheSetupThatAKilledOneLeft(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository)
	kill := w.startProcess(w.server.URL, `ERRAND_SETUP=cd "$ERRAND_PROJECT_DIR"; echo $PPID >keeper; echo $$ >pid; sleep 600`)
	s := w.queueInWorktree("true")
	setup := w.pid("pid")
	w.killWithKeeper(kill)
	require.True(t, agenttest.Alive(setup))

	w.startRunner()
	assert.Equal(t, "RUNNER_LOST", w.await(s.task, client.TaskStatusFailed).Error.Code)
	assert.False(t, agenttest.Alive(setup))
}

func TestStoppedPromptIsCommittedToo(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository)
	w.startRunner()
	s := w.queueInWorktree("echo $$ >pid; sleep 600")
	agenttest.PID(t, filepath.Join(s.worktree(), "pid"))

	_, err := client.StopTask(t.Context(), w.admin, s.task)
	require.NoError(t, err)
	w.awaitAllSent()
	assert.Equal(t, "* echo $$ >pid; sleep 600\npid", s.commits())
}

func TestWorktreeOfAFolderThatIsNoRepositoryFailsClearly(t *testing.T) {
	w := newWorld(t)
	w.startRunner()
	failure := w.await(w.queueInWorktree("true").task, client.TaskStatusFailed).Error
	assert.Equal(t, "WORKTREE_FAILED", failure.Code)
	assert.Contains(t, failure.Message, "repository")
}

func TestReleasedSessionGetsAUsableBranchWhereverItLands(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository)
	stop := w.startRunner()
	s := w.queueInWorktree("echo a >a")
	w.await(s.task, client.TaskStatusCompleted)
	first := s.branch()

	s.release()
	s.send("echo b >b")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, first, s.branch())

	stop()
	s.release()
	w.config.Dir = t.TempDir() // Another runner on the same repository, where the first still has the branch checked out.
	w.startRunner()
	s.send("echo c >c")
	w.await(s.task, client.TaskStatusCompleted)
	assert.NotEqual(t, first, s.branch())
	assert.Contains(t, s.commits(), "* echo c >c\nc")
}

func TestSessionsThatTheServerNoLongerHasAreForgottenButNotUnsavedWork(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository)
	w.config.Setup = "echo prepared >made-by-setup"
	stop := w.startRunner()
	unsaved, kept, deleted, released := w.queueInWorktree("true"), w.queueInWorktree("true"), w.queueInWorktree("echo a >a"), w.queue("true")
	for _, s := range []session{unsaved, kept, deleted, released} {
		w.await(s.task, client.TaskStatusCompleted)
	}
	branch := deleted.branch()
	stop()
	w.shell(unsaved.worktree(), "echo precious >draft")
	for _, s := range []session{unsaved, deleted} {
		_, err := client.DeleteTask(t.Context(), w.admin, s.task)
		require.NoError(t, err)
	}
	released.release()

	w.startRunner()
	for _, s := range []session{deleted, released} {
		w.awaitGone(filepath.Join(w.config.Dir, "sessions", s.id))
	}
	w.awaitGone(filepath.Join(w.config.Dir, "sessions", unsaved.id, "state"))
	assert.NoDirExists(t, deleted.worktree())
	assert.Equal(t, "a", w.inProject("git show "+branch+":a"), "its commits stay")
	assert.FileExists(t, filepath.Join(unsaved.worktree(), "draft"))
	assert.DirExists(t, kept.worktree())
	assert.DirExists(t, filepath.Join(w.config.Dir, "sessions", kept.id, "state"))
}

// asAgent gives a prompt's own git commands an identity.
const asAgent = "export GIT_AUTHOR_NAME=A GIT_COMMITTER_NAME=A EMAIL=a@example.com; "

// held waits for the session's prompt to hold its queue for the repository's state, and returns the reason.
func (s session) held() string {
	failure := s.await(s.task, client.TaskStatusFailed).Error
	require.Equal(s.t, "REPOSITORY_STATE", failure.Code, failure.Message)
	return failure.Message
}

func (s session) complete(prompt string) {
	s.send(prompt)
	s.await(s.task, client.TaskStatusCompleted)
}

func TestWorkThatCannotBeCommittedHoldsTheQueueUntilAPromptFixesIt(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository + "; git branch mine")
	w.startRunner()
	s := w.queueInWorktree("echo ours >README")
	w.await(s.task, client.TaskStatusCompleted)
	w.inProject("echo theirs >README; git commit -qam Theirs")

	s.send(asAgent + "git merge main || true")
	assert.Contains(t, s.held(), `a merge is under way, with conflicts in "README"`)
	s.complete(asAgent + "echo both >README; git commit -qam Merged")

	s.send("git checkout -q mine; echo junk >junk.txt")
	assert.Contains(t, s.held(), "the branch mine is checked out")
	s.send("git init -q sub; echo 1 >sub/f")
	assert.Contains(t, s.held(), `the work in "sub"`)

	assert.Equal(t, "Begin", w.inProject("git log --format=%s mine"))
	assert.Equal(t, "both\njunk", w.inProject("git show "+s.branch()+":README "+s.branch()+":junk.txt"))
	assert.NotContains(t, w.inProject("git log --all --patch --cc"), "<<<<<<<")
}

func TestSessionNamesItsBranchAndItsDiffHasWhatThatAdds(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository + "; seq 9 >shared; echo 1 >old; git add .; git commit -qm More")
	w.startRunner()
	s := w.queueInWorktree("git branch -m feature/x; echo ours >>shared")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, "feature/x", s.branch())
	w.inProject("git switch -q feature/x; git switch -q main; (echo theirs; seq 9) >shared; echo 1 >other; rm old; git add .; git commit -qm Theirs")

	s.complete(asAgent + "git merge -q --no-edit main; echo 1 >new")

	whole := s.get("baseCommit " + changedFiles)
	assert.Equal(t, "new shared", paths(whole))
	assert.NotContains(t, whole.Get("diff.patch").Str, "+theirs")
	assert.Equal(t, w.inProject("git rev-parse main"), whole.Get("baseCommit").Str)

	w.inProject("git merge -q feature/x; git branch -d feature/x")
	s.complete("cp new newer")
	assert.Equal(t, "* cp new newer\nnewer", s.commits())
	assert.Equal(t, "newer", paths(s.get(changedFiles)))
}
