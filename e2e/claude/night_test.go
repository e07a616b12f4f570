//go:build interop && (linux || darwin)

package claude_test

import (
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

// startProcess runs "errand runner", and returns a function that ends it with SIGKILL.
func (w *world) startProcess(dataDir string) (kill func()) {
	cmd := exec.CommandContext(w.t.Context(), testenv.Binary(w.t), "runner", "--url", w.server.URL, "--token", w.token,
		"--data-dir", dataDir, "--agent", "claude", "--project", w.dir, "--", script.Program(w.t), allowJob)
	cmd.Env, cmd.Stderr = append(w.model.Env(), exitAtOnce), w.t.Output()
	require.NoError(w.t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	w.t.Cleanup(kill)
	return kill
}

// skipWait waits until the task is waiting for the given reason, and moves the server's clock to the end of that
// wait.
func (w *world) skipWait(reason string) {
	w.t.Helper()
	var until time.Time
	agenttest.Eventually(w.t, reason, func() bool {
		wait := w.session("currentExecution { waitingFor waitingUntil }").Get("currentExecution")
		until = wait.Get("waitingUntil").Time()
		return wait.Get("waitingFor").Str == reason
	})
	w.server.Clock.Advance(w.server.Clock.Until(until))
}

// failures returns the error code of each execution, oldest first, as JSON. Those with no error are left out.
func (w *world) failures() string {
	return w.session("task { executions { nodes { error { code } } } }").Get("task.executions.nodes.#.error.code|@reverse").Raw
}

// assertHeardOnce checks that the model's last conversation contains each of the texts once, in order.
func (w *world) assertHeardOnce(texts ...string) {
	w.t.Helper()
	heard, last := w.model.Last().Prompts, -1
	for _, text := range texts {
		assert.Equal(w.t, 1, strings.Count(heard, text), text)
		assert.Greater(w.t, strings.Index(heard, text), last, text)
		last = strings.Index(heard, text)
	}
}

func TestRunnerKilledMidPromptAndStartedAgainFinishesTheQueue(t *testing.T) {
	w := newIdleWorld(t, slowJob)
	w.model.On("[job]", script.Write("before.txt", "before\n"), script.Bash("sh job.sh"), script.Write("after.txt", "after\n"))
	w.model.On("[last]", script.Write("last.txt", "last\n"))
	dataDir := t.TempDir()
	kill := w.startProcess(dataDir)
	w.start("[first]", "[job]", "[last]")
	job := w.awaitJob()
	conversation := w.session("externalId").Get("externalId").Str

	kill()
	w.startProcess(dataDir)
	w.skipWait("RETRY_DELAY")
	w.await(client.TaskStatusCompleted)

	assert.False(t, agenttest.Alive(job))
	assert.JSONEq(t, `["RUNNER_LOST"]`, w.failures())
	assert.Equal(t, conversation, w.session("externalId").Get("externalId").Str)
	w.assertHeardOnce("[first]", "[job]", agent.CutOff, "[last]")
	assert.Equal(t, []string{"[first]:", "[job]: after.txt +after before.txt +before job.txt +begun", "[last]: last.txt +last"}, w.edits())
	w.assertUsageIsTheModels()
}

func TestQuestionThatWasOpenWhenTheRunnerDiedIsNotTakenForAnswered(t *testing.T) {
	w := newIdleWorld(t, "")
	question := script.Ask("Which database?", "PostgreSQL", "SQLite")
	w.model.On("[choose]", question)
	w.model.On(agent.NeverAnswered, question) // Only a model that is told asks again.
	dataDir := t.TempDir()
	kill := w.startProcess(dataDir)
	w.start("[choose]")
	w.await(client.TaskStatusPendingAction)

	kill()
	w.startProcess(dataDir)
	w.skipWait("RETRY_DELAY")
	w.answer("SQLite", "")
	w.await(client.TaskStatusCompleted)

	w.assertHeardOnce("[choose]", agent.CutOff, agent.NeverAnswered, "Which database?")
	assert.Contains(t, strings.Join(w.model.Last().Results, ""), "SQLite")
}

func TestServerRestartedMidPromptCostsNothing(t *testing.T) {
	w := newWorld(t, slowJob, allowJob)
	working := script.NewHold()
	w.model.On("[job]", script.Bash("sh job.sh"), script.Write("away.txt", "away\n"), script.Say("Finished.").After(working))
	w.start("[job]")
	w.awaitJob()

	w.server.Stop()
	w.shell("touch open")
	working.Await(t)
	w.server.Clock.Advance(time.Hour)
	w.server.Resume()
	working.Release()

	w.await(client.TaskStatusCompleted)
	executions := w.session("task { executions { nodes { messages { nodes { kind } } } } }").Get("task.executions.nodes.#.messages.nodes.#.kind")
	assert.JSONEq(t, `[["TOOL_CALL", "TOOL_RESULT", "TOOL_CALL", "TOOL_RESULT", "TEXT"]]`, executions.Raw)
	assert.Len(t, w.model.Requests(), 3)
	assert.Equal(t, []string{"[job]: away.txt +away job.txt +begun +ended"}, w.edits())
	w.assertUsageIsTheModels()
}

func TestRateLimitHoldsAQueueOfThreeWhichCompletesAfterTheReset(t *testing.T) {
	w := newWorld(t, "")
	w.model.On("[limited]", script.Fail(http.StatusTooManyRequests, "retry-after", "3600"), script.Write("late.txt", "late\n"))
	w.startWith(apptest.Vars{"maxAttempts": 1}, "[limited]", "[one]", "[two]", "[three]")

	agenttest.Eventually(t, "the hold", func() bool { return w.failures() == `["RATE_LIMITED"]` })
	_, prompts := w.queue()
	assert.Equal(t, []string{"[one]", "[two]", "[three]"}, prompts)
	assert.Len(t, w.model.Requests(), 1)

	w.skipWait("QUOTA")
	w.await(client.TaskStatusCompleted)
	assert.Equal(t, []string{"[limited]: late.txt +late", "[one]:", "[two]:", "[three]:"}, w.edits())
	w.assertHeardOnce("[limited]", agent.CutOff, "[one]", "[two]", "[three]")
	w.assertUsageIsTheModels()
}

func TestBudgetHaltsTheAgentAndContinueLetsItFinish(t *testing.T) {
	w := newWorld(t, "", "--allowedTools=Bash")
	halting := script.NewHold()
	w.model.On("[job]", script.Bash(`echo $PPID >claude.pid`), script.Write("job.txt", "done\n"), script.Say("Finished.").After(halting))
	w.startWith(apptest.Vars{"tokenBudget": 200}, "[job]")
	claude := agenttest.PID(t, w.dir+"/claude.pid")

	agenttest.Eventually(t, "Claude Code to halt", func() bool { return agenttest.Halted(claude) })
	halting.Release()
	assert.Equal(t, "BUDGET", w.answer("continue", "").Get("kind").Str)
	assert.Equal(t, "Finished.", w.await(client.TaskStatusCompleted).Get("summary").Str)
	w.assertUsageIsTheModels()
}

func TestTimeoutEndsTheAgentsProcesses(t *testing.T) {
	w := newWorld(t, slowJob, allowJob)
	w.model.On("[job]", script.Bash("sh job.sh"))
	w.startWith(apptest.Vars{"timeoutSeconds": 30}, "[job]")
	job := w.awaitJob()

	w.server.Clock.Advance(30 * time.Second)
	w.await(client.TaskStatusTimeout)
	agenttest.Eventually(t, "the last diff", func() bool {
		return w.session("subtask(index: 0) { isDiffFinal }").Get("subtask.isDiffFinal").Bool()
	})
	assert.False(t, agenttest.Alive(job))
	assert.Equal(t, []string{"[job]: job.txt +begun"}, w.edits())
}
