//go:build linux || darwin

package runner_test

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

// aroundQuotaWait is a prompt that runs one script, waits for its quota, and runs another.
func (w *world) aroundQuotaWait(before, after string) string {
	reset := w.server.Clock.Now().Add(time.Hour).Format(time.RFC3339)
	return `[ "$ERRAND_RETRY" ] || { ` + before + `; echo ` + reset + ` >"$ERRAND_QUOTA_FILE"; exit 75; }; ` + after
}

func (s session) patchOf(index int) string { return s.subtasks()[index].Get("diff.patch").Str }

// undoAndWait undoes a prompt, and waits until that has succeeded.
func (s session) undoAndWait(index int) {
	s.t.Helper()
	s.undo(index)
	require.Nil(s.t, s.awaitUndo())
}

// awaitUndo returns the error of the session's latest execution, once that has ended.
func (s session) awaitUndo() (failure *client.ExecutionError) {
	s.t.Helper()
	id := s.current("id").Get("id").Str
	agenttest.Eventually(s.t, "the undo", func() bool {
		reply, err := client.GetTurn(s.t.Context(), s.admin, id, 1, nil)
		require.NoError(s.t, err)
		failure = reply.Execution.Error
		return reply.Execution.Status.Finished()
	})
	return failure
}

func TestWhatAPersonWritesDuringAQuotaWaitIsInNoDiffAndSurvivesUndo(t *testing.T) {
	w := newWorld(t)
	w.inProject("seq 9 >a.txt")
	w.startRunner()
	s := w.queue(w.aroundQuotaWait("perl -pi -e s/1/one/ a.txt; touch early", "perl -pi -e s/9/nine/ a.txt; touch late"))
	s.awaitWait()
	w.inProject("echo mine >mine.txt; perl -pi -e s/5/five/ a.txt")
	s.skipWait()
	w.await(s.task, client.TaskStatusCompleted)

	assert.Equal(t, []string{"a.txt early late"}, s.changes())
	assert.Regexp(t, `(?s)\+one\n.*\+nine\n`, s.patchOf(0))
	assert.NotContains(t, s.patchOf(0), "+five")
	assert.Contains(t, paths(s.get(changedFiles)), "mine.txt")
	s.undoAndWait(0)
	assert.Equal(t, "1 2 3 4 five 6 7 8 9 a.txt mine.txt", w.inProject("echo $(cat a.txt; ls)"))
	s.undoAndWait(1)
	assert.Equal(t, "one 2 3 4 five 6 7 8 nine a.txt early late mine.txt", w.inProject("echo $(cat a.txt; ls)"))
}

func TestEditToTheAgentsOwnLinesDuringAWaitIsInTheWayOfUndo(t *testing.T) {
	w := newWorld(t)
	w.startRunner()
	s := w.queue(w.aroundQuotaWait("echo agent >new", "touch late"))
	s.awaitWait()
	w.inProject("echo person >new")
	s.skipWait()
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"late new"}, s.changes())
	assert.Contains(t, s.patchOf(0), "+agent")
	assert.NotContains(t, s.patchOf(0), "person")

	s.undo(0)
	failure := s.awaitUndo()
	require.NotNil(t, failure)
	assert.Equal(t, `nothing was undone, because an edit made outside this session's prompts is in the way in "new"; `+
		"take that edit back first, or change the files by hand", failure.Message)
	assert.Equal(t, "person\n", w.read("new"))

	w.inProject("echo agent >new")
	s.undoAndWait(0)
	assert.Empty(t, w.inProject("ls"))
}

func TestConflictNamesOnlyThePromptsThatAreInTheWay(t *testing.T) {
	w := newWorld(t)
	w.inProject("seq 9 >list")
	w.startRunner()
	s := w.queue("perl -pi -e s/1/a/ list", "perl -pi -e s/a/b/ list", "perl -pi -e s/9/z/ list", "perl -pi -e s/b/c/ list")
	w.await(s.task, client.TaskStatusCompleted)

	s.undo(0)
	assert.Contains(t, s.awaitUndo().Message, `prompt 4 and prompt 2 are in the way in "list"; undo prompt 4, then prompt 2 first`)
	s.undoAndWait(3)
	s.undo(0)
	assert.Contains(t, s.awaitUndo().Message, `because prompt 2 is in the way`)
}

func TestWhatChangesDuringAPauseOrAQuestionIsInNoDiff(t *testing.T) {
	w := newWorld(t)
	agents := w.useFakeAgents()
	w.startRunner()
	s := w.queue("first")
	p := agents.next()
	p.write("a")

	_, err := client.PauseTask(t.Context(), w.admin, s.task)
	require.NoError(t, err)
	w.awaitIdleAgent()
	w.inProject("touch paused")
	_, err = client.ResumeTask(t.Context(), w.admin, s.task)
	require.NoError(t, err)
	agenttest.Eventually(t, "the agent to go on", func() bool { return !p.paused.Load() })
	p.write("b")

	answered := make(chan error)
	go func() {
		_, err := p.Ask(t.Context(), agent.Question{Kind: agent.OpenQuestion, Prompt: "Go on?", Actions: []agent.Action{{Label: "Yes", Value: "yes"}}})
		answered <- err
	}()
	w.awaitIdleAgent()
	w.inProject("touch asked")
	s.answer("yes")
	require.NoError(t, receive(w, answered))
	p.write("c")
	p.finish("")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"a b c"}, s.changes())
}

// awaitIdleAgent waits until the runner has noted that its agent cannot write.
func (w *world) awaitIdleAgent() {
	agenttest.Eventually(w.t, "the agent to be idle", func() bool {
		data, _ := os.ReadFile(w.claimFiles("execution.json")[0])
		for _, path := range w.claimFiles("execution.json")[1:] {
			more, _ := os.ReadFile(path)
			data = append(data, more...)
		}
		return strings.Contains(string(data), `"idle":true`)
	})
}

func TestWhatAPersonWritesWhileTheRunnerIsDownIsInNoDiff(t *testing.T) {
	w := newWorld(t)
	kill := w.startProcess(w.server.URL)
	s := w.queue("echo $$ >pid; sleep 600")
	w.pid("pid")
	kill()
	died := time.Now()
	agenttest.Eventually(t, "a file that is clearly younger than the runner's end", func() bool {
		w.inProject("echo mine >mine.txt")
		info, err := os.Stat(w.path("mine.txt"))
		return err == nil && info.ModTime().After(died.Add(time.Second/2))
	})

	w.startRunner()
	w.await(s.task, client.TaskStatusFailed)
	assert.Equal(t, []string{"pid"}, s.changes())
}

const withReleaseBranch = newRepository + `; echo open >>.git/info/exclude; echo pid >>.git/info/exclude
git checkout -qb release; seq 5 >notes; echo released >README; git add .; git commit -qm Release; git checkout -q main`

func TestPersonsSwitchOfBranchHoldsTheQueueAndIsNeverUndone(t *testing.T) {
	w := newWorld(t)
	w.inProject(withReleaseBranch)
	w.startRunner()
	s := w.queue("touch before; echo $$ >pid\n"+gate+"echo 6 >>notes", "touch next")
	w.pid("pid")
	w.inProject("git checkout -q release")
	w.open()

	failure := w.await(s.task, client.TaskStatusFailed).Error
	assert.Equal(t, "REPOSITORY_STATE", failure.Code)
	assert.Contains(t, failure.Message, `from "main" to "release"`)
	assert.Equal(t, []string{"before notes"}, s.changes())
	assert.NotContains(t, s.patchOf(0), "+5")
	s.undoAndWait(0)
	assert.Equal(t, "## release", w.inProject("git status --short --branch"))
}

func TestSwitchOfBranchDuringAQuotaWaitHoldsTheQueue(t *testing.T) {
	w := newWorld(t)
	w.inProject(withReleaseBranch)
	w.startRunner()
	s := w.queue(w.aroundQuotaWait("touch early", "touch late"), "touch next")
	s.awaitWait()
	w.inProject("git checkout -q release")
	s.skipWait()

	assert.Equal(t, "REPOSITORY_STATE", w.await(s.task, client.TaskStatusFailed).Error.Code)
	assert.Equal(t, []string{"early late"}, s.changes())
}

func TestAgentsOwnSwitchOfBranchDoesNotHoldTheQueue(t *testing.T) {
	w := newWorld(t)
	w.inProject(withReleaseBranch + "; echo 'git checkout -qb scripted' >.git/begin")
	w.startRunner()
	const commit = "; git add .; git -c user.name=Agent -c user.email=agent@example.com commit -qm Work"
	s := w.queue("git checkout -qb x; touch a"+commit, "sh .git/begin; touch b"+commit, "git branch -m renamed; touch c"+commit, "git checkout -q release; touch d")

	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"a", "b", "c", "d"}, s.changes())
}

func TestUndoBringsPrivateFilesBackPrivate(t *testing.T) {
	w := newWorld(t)
	w.inProject("mkdir -m 700 keys; echo a >a; echo b >b; echo key >keys/deploy; echo one >rewritten; chmod 600 keys/deploy rewritten")
	w.startRunner()
	s := w.queue("rm -r keys; echo two >next; chmod 644 next; mv next rewritten")
	w.await(s.task, client.TaskStatusCompleted)

	s.undoAndWait(0)
	for name, want := range map[string]os.FileMode{"keys": 0o700, "keys/deploy": 0o600, "rewritten": 0o600} {
		info, err := os.Stat(w.path(name))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), name)
	}
}

func TestDiffWaitsForTheFileStoreAndSaysWhy(t *testing.T) {
	w := newWorld(t)
	var refusals atomic.Int64
	w.loseReplies(func(_, reply string) bool {
		if strings.Contains(reply, "UNAVAILABLE") {
			refusals.Add(1)
		}
		return false
	})
	repair := w.breakFileStore()
	w.startRunner()
	s := w.queue("echo a >a")

	agenttest.Eventually(t, "several tries", func() bool { return refusals.Load() > 2 })
	said := s.current("messages(kinds: [TEXT]) { nodes { body } }").Get("messages.nodes.#.body").Array()
	require.Len(t, said, 1)
	assert.Contains(t, said[0].Str, "the file store's disk")
	repair()
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"a"}, s.changes())
	s.undoAndWait(0)
	assert.NoFileExists(t, w.path("a"))
}

func TestEditsAroundASwitchOfBranchWhileTheRunnerIsDownAreNotUndoneUnasked(t *testing.T) {
	w := newCheckedWorld(t, "", "")
	w.inProject(newRepository + "; git switch -qc topic; touch on-topic; git add .; git commit -qm Topic")
	kill := w.startProcess(w.server.URL)
	s := w.queue("echo agent >agents; " + waitsAt("agent"))
	pid := w.reached("agent")
	kill()
	agenttest.Eventually(t, "the agent to end", func() bool { return !agenttest.Alive(pid) })
	w.inProject("echo mine >mine; git switch -q main")
	w.startProcess(w.server.URL)
	w.await(s.task, client.TaskStatusFailed)

	s.undo(0)
	assert.Equal(t, "REVERT_UNCONFIRMED", s.awaitEnd().Get("error.code").Str)
	assert.Equal(t, "mine\n", w.read("mine"))
}
