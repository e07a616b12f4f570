//go:build linux || darwin

package runner_test

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/runner"
)

func TestOutputOutlastsAProxyThatHasLostItsRoute(t *testing.T) {
	w := newWorld(t)
	var reports atomic.Int64
	w.refuseCalls(func(operation string, _ int) int {
		if operation == "ReportMessages" && reports.Add(1) <= 6 {
			return http.StatusNotFound
		}
		return 0
	})
	w.startRunner()

	task := w.run("echo kept")
	w.await(task, client.TaskStatusCompleted)
	assert.Equal(t, "kept\n", w.log(task))
}

func TestProxysRefusalEndsNeitherTheRunnerNorItsAgents(t *testing.T) {
	w := newWorld(t)
	var refusing atomic.Bool
	var refused atomic.Int64
	w.refuseCalls(func(operation string, _ int) int {
		if operation == "ClaimExecution" && refusing.Load() {
			refused.Add(1)
			return http.StatusForbidden
		}
		return 0
	})
	w.config.Projects = append(w.config.Projects, runner.Project{Name: "b", Dir: t.TempDir()})
	w.startRunner()
	first := w.runIn("a", "echo $$ >pid\n"+gate)
	w.pid("pid")

	refusing.Store(true)
	second := w.runIn("b", "true")
	agenttest.Eventually(t, "a refused claim", func() bool { return refused.Load() > 0 })
	refusing.Store(false)
	w.open()
	w.await(first, client.TaskStatusCompleted)
	w.await(second, client.TaskStatusCompleted)
}

func TestBacklogFitsThroughAProxysLimitOnARequest(t *testing.T) {
	w := newWorld(t)
	var open atomic.Bool
	w.refuseCalls(func(operation string, size int) int {
		if size > 1<<20 {
			return http.StatusRequestEntityTooLarge
		}
		if operation == "ReportMessages" && !open.Load() {
			return http.StatusBadGateway
		}
		return 0
	})
	w.startRunner()
	task := w.run(`perl -e 'print "x" x 3_000_000'`)
	w.awaitResultInOutbox()

	open.Store(true)
	w.await(task, client.TaskStatusCompleted)
	assert.Equal(t, 3_000_000, strings.Count(w.log(task), "x"))
}

func TestRateLimitCostsNoReport(t *testing.T) {
	w := newWorld(t)
	var limited sync.Map
	w.refuseCalls(func(operation string, _ int) int {
		if _, again := limited.LoadOrStore(operation, true); !again {
			return http.StatusTooManyRequests
		}
		return 0
	})
	w.startRunner()

	s := w.queue("echo kept | tee a")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, "kept\n", w.log(s.task))
	assert.Equal(t, []string{"a"}, s.changes())
	assert.Equal(t, "a", paths(s.get(changedFiles)))
}

func TestResultOutlastsPagesThatHoldTooMuch(t *testing.T) {
	w := newWorld(t)
	var pages atomic.Int64
	w.refuseCalls(func(operation string, _ int) int {
		if operation == "ListQuestions" && pages.Add(1) <= 3 {
			return http.StatusRequestEntityTooLarge
		}
		return 0
	})
	w.startRunner()
	w.await(w.run("true"), client.TaskStatusCompleted)
	assert.EqualValues(t, 4, pages.Load())
}
