//go:build linux || darwin

package runner_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

// startProcess runs the world's runner as a process, and returns a function that kills it.
func (w *world) startProcess(url string, env ...string) (kill func()) {
	cmd := exec.CommandContext(w.t.Context(), w.config.Errand, "runner", "--url", url, "--token", w.token,
		"--data-dir", filepath.Dir(w.config.Dir), "--agent", "command", "--project", "a="+w.path("."), "--", "sh", "-c", w.script)
	cmd.Env = slices.Concat(w.config.Env, env)
	cmd.Stderr = w.t.Output()
	require.NoError(w.t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	w.t.Cleanup(kill)
	return kill
}

// killWithKeeper kills a runner and the process that would end its agent (see package proctree), so the agent keeps running.
// That process's ID must be in the file "keeper".
func (w *world) killWithKeeper(killRunner func()) {
	keeper := w.pid("keeper")
	// Halting the keeper first keeps it from cleaning up when the runner dies.
	require.NoError(w.t, syscall.Kill(keeper, syscall.SIGSTOP))
	agenttest.Eventually(w.t, "the keeper to halt", func() bool { return agenttest.Halted(keeper) })
	killRunner()
	require.NoError(w.t, syscall.Kill(keeper, syscall.SIGKILL))
}

func TestAgentWorksOnThroughAServerRestart(t *testing.T) {
	w := newWorld(t)
	w.startRunner()
	task := w.run("echo before; echo $$ >pid\n" + gate + `echo during; echo $$ >during; errand step After 2>/dev/null; echo after`)
	w.pid("pid")

	w.server.Stop()
	w.open()
	w.pid("during")
	w.server.Resume()

	assert.Len(t, w.await(task, client.TaskStatusCompleted).Steps, 1)
	assert.Equal(t, "before\nduring\nafter\n", w.log(task))
}

func TestCallsWhoseRepliesAreLostLandOnce(t *testing.T) {
	w := newWorld(t)
	task := w.run(`echo ran >>runs; echo hello; { errand step Only; errand deliver runs; } 2>/dev/null`)
	var lost sync.Map
	w.loseReplies(func(operation, _ string) bool {
		_, before := lost.LoadOrStore(operation, true)
		return !before
	})
	w.startRunner()

	execution := w.await(task, client.TaskStatusCompleted)
	w.awaitAllSent()
	assert.Equal(t, "ran\n", w.read("runs"))
	assert.Equal(t, "hello\n", w.log(task))
	assert.Len(t, execution.Steps, 1)
	files, err := w.admin.Files(t.Context(), execution.Id)
	require.NoError(t, err)
	assert.Len(t, files, 1)
	_, finishWasLost := lost.Load("FinishExecution")
	assert.True(t, finishWasLost)
}

func TestLeaseIsRenewedWhileTheAgentIsSilent(t *testing.T) {
	w := newWorld(t)
	w.config.Lease = time.Second
	var renewals atomic.Int64
	w.loseReplies(func(operation, _ string) bool {
		if operation == "RenewLease" || operation == "Heartbeat" {
			renewals.Add(1)
		}
		return false
	})
	w.startRunner()
	task := w.run("echo $$ >pid\n" + gate)
	w.pid("pid")

	for range 3 {
		w.server.Clock.Advance(600 * time.Millisecond)
		before := renewals.Load()
		agenttest.Eventually(t, "a renewal from start to end", func() bool { return renewals.Load() >= before+2 })
	}
	w.open()
	w.await(task, client.TaskStatusCompleted)
}

func TestStoppedRunnerFailsItsExecutions(t *testing.T) {
	w := newWorld(t)
	stop := w.startRunner()
	task := w.run(`trap "exit 0" TERM; sleep 600 & echo $$ >pid; wait`)
	script := w.pid("pid")

	stop()
	assert.False(t, agenttest.Alive(script))
	assert.Equal(t, "RUNNER_STOPPED", w.await(task, client.TaskStatusFailed).Error.Code)
}

func TestAgentDiesWithAKilledRunner(t *testing.T) {
	w := newWorld(t)
	kill := w.startProcess(w.server.URL)
	w.run(agenttest.Runaway + "echo $$ >pid; sleep 600")
	script, runaway := w.pid("pid"), w.pid("runaway.pid")

	kill()
	agenttest.Eventually(t, "the tree to end", func() bool { return !agenttest.Alive(script) && !agenttest.Alive(runaway) })
}

func TestNextRunnerEndsAndReportsWhatAKilledOneLeft(t *testing.T) {
	w := newWorld(t)
	kill := w.startProcess(w.server.URL)
	task := w.run(agenttest.Runaway + "echo ran >>runs; echo $PPID >keeper; echo $$ >pid; sleep 600")
	script, runaway := w.pid("pid"), w.pid("runaway.pid")
	w.killWithKeeper(kill)
	require.True(t, agenttest.Alive(script) && agenttest.Alive(runaway))

	w.startRunner()
	failure := w.await(task, client.TaskStatusFailed).Error
	assert.Equal(t, "RUNNER_LOST", failure.Code)
	assert.True(t, failure.Retryable)
	assert.False(t, agenttest.Alive(script) || agenttest.Alive(runaway))
	assert.Equal(t, "ran\n", w.read("runs"))
}

func TestResultThatAKilledRunnerHadNotSentStands(t *testing.T) {
	w := newWorld(t)
	kill := w.startProcess(w.server.URL)
	task := w.run("echo $$ >pid\n" + gate + "echo result")
	w.pid("pid")
	w.server.Stop()
	w.open()
	w.awaitResultInOutbox()
	kill()

	w.server.Resume()
	w.startRunner()
	w.await(task, client.TaskStatusCompleted)
	assert.Equal(t, "result\n", w.log(task))
}

func TestClaimThatAKilledRunnerNeverHeardBackFromIsRun(t *testing.T) {
	w := newWorld(t)
	task := w.run("echo ran >>runs")
	direct := w.config.Client
	kill := w.startProcess(w.loseReplies(func(_, reply string) bool { return strings.Contains(reply, task) }))
	agenttest.Eventually(t, "the claim", func() bool { return w.execution(task).StartedAt != nil })
	kill()
	_, err := os.Stat(w.path("runs"))
	require.ErrorIs(t, err, os.ErrNotExist)

	w.config.Client = direct
	w.startRunner()
	w.await(task, client.TaskStatusCompleted)
	assert.Equal(t, "ran\n", w.read("runs"))
}

func TestUnansweredClaimWhoseTaskHasSinceStoppedIsNotRun(t *testing.T) {
	w := newWorld(t)
	task := w.run("echo stopped >>runs")
	direct := w.config.Client
	kill := w.startProcess(w.loseReplies(func(_, reply string) bool { return strings.Contains(reply, task) }))
	agenttest.Eventually(t, "the claim", func() bool { return w.execution(task).StartedAt != nil })
	kill()
	_, err := client.StopTask(t.Context(), w.admin, task)
	require.NoError(t, err)

	w.config.Client = direct
	w.startRunner()
	w.await(w.run("echo next >>runs"), client.TaskStatusCompleted)
	assert.Equal(t, "next\n", w.read("runs"))
}
