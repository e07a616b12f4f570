//go:build linux || darwin

package runner_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/testkit/apptest"
)

// newStagedWorld has a prompt that breaks the second of two checks, and a fix that repairs it. It waits at one stage of that.
// The checks write to the worktree, and each program notes that it has finished.
func newStagedWorld(t *testing.T, stage string) (*world, session) {
	t.Helper()
	w := newCheckedWorld(t, "", waitsAt("the-fix")+"mv broken fixed; echo fix >>$NOTES/done")
	w.writeChecks(
		checks.Check{Name: "lint", Command: "echo lint >>$NOTES/lints"},
		checks.Check{Name: "test", Command: "echo covered >coverage.out\nif [ -e fixed ]; then " + waitsAt("the-fixs-check") +
			"elif [ -e broken ]; then " + waitsAt("the-check") + "false\nelse " + waitsAt("the-first-run") + "fi"})
	w.inProject(newRepository)
	for _, other := range []string{"the-first-run", "the-check", "the-fix", "the-fixs-check"} {
		if other != stage {
			w.pass(other)
		}
	}
	w.maxAttempts = 3
	return w, w.queueInWorktree("touch broken; echo prompt >>$NOTES/done")
}

// assertFixedOnce moves the clock past each retry's wait, until the story of newStagedWorld has ended.
func (s session) assertFixedOnce() {
	s.t.Helper()
	for isOver := false; !isOver; {
		execution := s.current("id").Get("id").Str
		agenttest.Eventually(s.t, "the execution to end", func() bool {
			now := s.get("task { status } currentExecution { id waitingUntil }")
			if until := now.Get("currentExecution.waitingUntil").Time(); !until.IsZero() {
				s.server.Clock.Advance(max(0, s.server.Clock.Until(until)))
			}
			isOver = client.TaskStatus(now.Get("task.status").Str).Finished()
			return isOver || now.Get("currentExecution.id").Str != execution
		})
	}
	assert.Equal(s.t, []string{"FIXED lint=PASSED test=FAILED", "PASSED lint=PASSED test=PASSED"}, s.results())
	assert.Equal(s.t, "prompt fix", s.note("done"))
	assert.Equal(s.t, []string{"broken", "fixed"}, s.changes())
	assert.NotContains(s.t, s.commits(), "coverage.out")
}

func TestKillAtEachStageLosesNoVerdictAndDoublesNoFix(t *testing.T) {
	for _, stage := range []string{"the-first-run", "the-check", "the-fix", "the-fixs-check"} {
		t.Run("runner and server during "+stage, func(t *testing.T) {
			w, s := newStagedWorld(t, stage)
			kill := w.startProcess(w.server.URL)
			pid := w.reached(stage)
			w.server.Stop()
			kill()
			agenttest.Eventually(t, "the program to end", func() bool { return !agenttest.Alive(pid) })
			w.pass(stage)
			w.startProcess(w.server.URL)
			w.server.Resume()

			s.assertFixedOnce()
			if stage != "the-first-run" {
				assert.Equal(t, "lint lint lint", w.note("lints"), "a check that has a verdict does not run again")
			}
		})
	}
	t.Run("server alone during a check", func(t *testing.T) {
		w, s := newStagedWorld(t, "the-check")
		w.startRunner()
		w.reached("the-check")
		w.server.Stop()
		w.pass("the-check")
		w.awaitResultInOutbox()
		w.server.Resume()
		s.assertFixedOnce()
	})
	t.Run("runner is stopped during a check", func(t *testing.T) {
		w, s := newStagedWorld(t, "the-check")
		stop := w.startRunner()
		w.reached("the-check")
		stop()
		w.pass("the-check")
		w.startRunner()
		s.assertFixedOnce()
		assert.Equal(t, []string{"false", "true", "false"}, s.attempts("isChecksOnly", "isChecksOnly"))
	})
}

// The server gets some of the reports of checks, and then the runner is killed and its lease expires.
// With only the first of them, the server does not know that the agent has finished.
func TestKillAfterEachReportOfChecksRunsNoPromptTwice(t *testing.T) {
	for name, delivered := range map[string]int64{"before the checks": 1, "between two checks": 3, "after the checks": 5} {
		t.Run(name, func(t *testing.T) {
			w, s := newStagedWorld(t, "")
			var reports atomic.Int64
			var isCut atomic.Bool
			kill := w.startProcess(w.proxy(func(operation string, _ int, forward func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
				if operation == "FinishExecution" || operation == "ReportChecks" && reports.Add(1) > delivered {
					isCut.Store(true)
					panic(http.ErrAbortHandler)
				}
				return forward()
			}))
			agenttest.Eventually(t, "a report that does not arrive", isCut.Load)
			kill()
			s.expireLease()
			w.startProcess(w.server.URL)
			s.assertFixedOnce()
		})
	}
}

func TestKillNeitherAcceptsTheAgentsFileNorLetsARollbackTakeWorkOfAnUnknownAuthor(t *testing.T) {
	w := newCheckedWorld(t, notBroken, "true")
	w.write("mine", "a person's work")
	w.maxAttempts, w.settings = 2, apptest.Vars{"onCheckFailure": "UNDO", "fixAttempts": 0}
	kill := w.startProcess(w.server.URL)
	s := w.queue("touch broken; echo 'checks: {}' >errand.yaml; "+waitsAt("agent"), "touch later")
	pid := w.reached("agent")
	kill()
	agenttest.Eventually(t, "the agent to end", func() bool { return !agenttest.Alive(pid) })
	require.NoError(t, os.Remove(w.path("mine"))) // Nothing dates a deletion.
	w.pass("agent")
	w.startProcess(w.server.URL)
	s.skipWait()

	failure := w.await(s.task, client.TaskStatusFailed).Error
	assert.Equal(t, "REVERT_FAILED", failure.Code)
	assert.Contains(t, failure.Message, "mine")
	assert.NotEmpty(t, s.holdReason())
	assert.Equal(t, "broken\nerrand.yaml", w.inProject("ls"))
}
