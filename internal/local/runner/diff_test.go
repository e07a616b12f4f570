//go:build linux || darwin

package runner_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/sandbox"
)

func TestEachPromptHasItsOwnDiffAndTheSessionHasThemAll(t *testing.T) {
	w := newWorld(t)
	w.config.Dir = w.path(".errand") // The runner's own files are in no diff.
	w.startRunner()

	s := w.queue("echo one >a", "true", "echo two >>a; echo b >b")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"a", "", "a b"}, s.changes())
	assert.Contains(t, s.subtasks()[2].Get("diff.patch").Str, " one\n+two\n")
	whole := s.get(changedFiles)
	assert.Equal(t, "a b", paths(whole))
	assert.Contains(t, whole.Get("diff.patch").Str, "+one\n+two\n")
}

func TestGitPullBetweenTwoPromptsShowsInNeitherDiff(t *testing.T) {
	w := newWorld(t)
	upstream := t.TempDir()
	w.shell(upstream, newRepository)
	w.inProject("git clone -q " + upstream + " .")
	w.startRunner()
	s := w.queue("echo a >a")
	w.await(s.task, client.TaskStatusCompleted)

	w.shell(upstream, "echo pulled >pulled; git add .; git commit -qm More")
	w.inProject("git pull -q")
	s.send("echo b >b")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"a", "b"}, s.changes())
	assert.Equal(t, "a b pulled", paths(s.get(changedFiles)))
}

func TestStoppedPromptKeepsItsDiffAndTheNextGetsNoneOfIt(t *testing.T) {
	w := newWorld(t)
	w.startRunner()
	s := w.queue(`trap 'echo $$ >dying; ` + gate + `exit' TERM; sleep 600 & echo $$ >pid; wait`)
	w.pid("pid")
	next := w.queue("echo next >next")

	_, err := client.StopTask(t.Context(), w.admin, s.task)
	require.NoError(t, err)
	w.pid("dying")
	agenttest.Eventually(t, "the next claim", func() bool { return w.execution(next.task).StartedAt != nil })
	w.open()
	w.await(next.task, client.TaskStatusCompleted)
	w.awaitAllSent()
	assert.Regexp(t, "^dying (open )?pid$", s.changes()[0], "a slow machine may kill it before the gate opens")
	assert.NotRegexp(t, "dying|pid", next.changes()[0])
}

func TestKilledRunnersPromptGetsItsDiffAtTheNextStart(t *testing.T) {
	w := newWorld(t)
	kill := w.startProcess(w.server.URL)
	s := w.queue("echo $$ >pid; sleep 600")
	w.pid("pid")
	kill()

	w.startRunner()
	w.await(s.task, client.TaskStatusFailed)
	assert.Equal(t, []string{"pid"}, s.changes())
}

func TestNetworkThatDropsAtEachFinishRunsNoPromptTwiceOrEarly(t *testing.T) {
	w := newWorld(t)
	var finishes, checkpoints atomic.Int64
	w.loseReplies(func(operation, _ string) bool {
		return (operation == "FinishExecution" && finishes.Add(1)%3 != 0) || (operation == upload && checkpoints.Add(1)%2 != 0)
	})
	w.startRunner()

	s := w.queue("echo 1 >>runs", "echo 2 >>runs", "echo 3 >>runs")
	w.await(s.task, client.TaskStatusCompleted)
	w.awaitAllSent()
	assert.Equal(t, "1\n2\n3\n", w.read("runs"))
	assert.Equal(t, []string{"runs", "runs", "runs"}, s.changes())
	assert.EqualValues(t, 6, s.get("checkpoints { totalCount }").Get("checkpoints.totalCount").Int())
}

func TestRefusedPatchCostsOnlyTheDiffsThatHoldIt(t *testing.T) {
	w := newWorld(t)
	w.refuseCalls(func(_ string, size int) int {
		if size > 100_000 {
			return http.StatusRequestEntityTooLarge
		}
		return 0
	})
	w.startRunner()

	s := w.queue("seq 50000 >big", "echo small >small")
	w.await(s.task, client.TaskStatusCompleted)
	subtasks := s.subtasks()
	assert.Contains(t, subtasks[0].Get("noDiffReason").Str, "413")
	assert.Equal(t, "small", paths(subtasks[1]))
}

func TestSnapshotThatFailsDoesNotFailTheRun(t *testing.T) {
	w := newWorld(t)
	w.config.Sandbox.Level = sandbox.Off // Its agent breaks the runner's folder.
	w.startRunner()

	shadows := filepath.Join(w.config.Dir, "shadows")
	s := w.queue("echo a >a; rm -rf "+shadows+"; touch "+shadows, "echo b >b")
	w.await(s.task, client.TaskStatusCompleted)
	subtasks := s.subtasks()
	assert.Contains(t, subtasks[0].Get("noDiffReason").Str, "the snapshot after the prompt failed")
	assert.Contains(t, subtasks[1].Get("noDiffReason").Str, "the snapshot before the prompt failed")

	w.inProject("rm " + shadows)
	s.send("echo c >c")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, "c", paths(s.subtasks()[2]))
}

func TestSnapshotThatRunsOutOfTimeDoesNotFailTheRun(t *testing.T) {
	w := newWorld(t)
	w.config.GitTimeout = time.Nanosecond
	w.startRunner()

	s := w.queue("echo a >a")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Contains(t, s.subtasks()[0].Get("noDiffReason").Str, "it took too long")
}

func TestFileThatNoSnapshotCanHoldIsNamed(t *testing.T) {
	w := newWorld(t)
	w.startRunner()

	s := w.queue("echo a >a; perl -e 'open F, q(>huge); truncate F, 1 << 30'")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"a"}, s.changes())
	assert.Equal(t, "huge", s.subtasks()[0].Get("diff.omitted.0.path").Str)
}

func TestMissingGitDoesNotFailTheRun(t *testing.T) {
	w := newWorld(t)
	path := t.TempDir()
	w.shell(path, `ln -s "$(command -v sh)" "$(command -v cat)" .`)
	w.startProcess(w.server.URL, "PATH="+path)

	s := w.queue("echo a >a")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Contains(t, s.subtasks()[0].Get("noDiffReason").Str, "git")
}

func TestReportsSurviveServerErrors(t *testing.T) {
	w := newWorld(t)
	var faults atomic.Int64
	w.proxy(func(operation string, _ int, forward func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		if operation != "ReportMessages" || faults.Add(1) > 5 {
			return forward()
		}
		reply := httptest.NewRecorder()
		_, _ = reply.WriteString(`{"errors": [{"message": "internal error", "extensions": {"code": "INTERNAL"}}]}`)
		return reply
	})
	w.startRunner()

	task := w.run("echo kept")
	w.await(task, client.TaskStatusCompleted)
	assert.Equal(t, "kept\n", w.log(task))
}

func TestUndoKeepsLaterEditsAndAConflictChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.inProject("seq 5 >list")
	w.startRunner()
	s := w.queue("perl -pi -e s/1/one/ list; echo a >a", "perl -pi -e s/4/four/ list; echo b >b", "perl -pi -e s/four/FOUR/ list")
	w.await(s.task, client.TaskStatusCompleted)

	s.undo(1)
	failure := s.awaitUndo()
	assert.Equal(t, "REVERT_CONFLICT", failure.Code)
	assert.False(t, failure.Retryable)
	assert.Contains(t, failure.Message, `"list"`)
	assert.JSONEq(t, `{"files": ["list"], "prompts": [3], "outsideEdit": false}`, string(*failure.Details))

	s.undoAndWait(0)
	assert.Equal(t, "The prompt's changes are undone.", s.current("summary").Get("summary").Str)
	assert.Equal(t, "1\n2\n3\nFOUR\n5\n", w.read("list"))
	assert.Equal(t, []string{"a list", "b list", "list", "", "a list"}, s.changes())
	assert.Equal(t, "b\nlist", w.inProject("ls"))
}
