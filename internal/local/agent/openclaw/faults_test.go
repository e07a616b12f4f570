package openclaw_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

type script = map[string]func(gjson.Result) []object

// restarts simulates a restart that interrupts the first run. The run stays pending until the test's script continues it.
func (g *gateway) restarts(params gjson.Result) []object {
	if len(g.prompts) > 0 {
		return nil
	}
	g.begin(params)
	g.active = false
	return []object{accepted, {"status": "timeout", "summary": "aborted", "stopReason": "restart"}}
}

// at returns a script entry that calls do on its nth call.
func at(n int, do func()) func(gjson.Result) []object {
	return func(gjson.Result) []object {
		if n--; n == 0 {
			do()
		}
		return nil
	}
}

func TestRunThatTheGatewayContinuesIsNotContinuedTwice(t *testing.T) {
	t.Parallel()
	g := &gateway{}
	g.on = script{"agent": g.restarts, "chat.history": at(5, g.finish)}
	assert.Equal(t, "Done.", g.start(t, g.driver(t, 0)).Completes())
	assert.Equal(t, []string{"Work."}, g.heard())
}

func TestStopEndsARunThatTheGatewayIsAboutToContinue(t *testing.T) {
	t.Parallel()
	g := &gateway{}
	g.on = script{"agent": g.restarts, "tasks.list": at(1, func() { g.active = true })}
	run := g.start(t, g.driver(t, 0))
	run.Stop()
	_ = run.Fails()
	assert.Equal(t, "killed", g.state())
}

func TestRunThatIsNeverContinuedIsNamedAndBarsNoRetry(t *testing.T) {
	t.Parallel()
	g := &gateway{}
	g.on = script{"agent": g.restarts}
	driver := g.driver(t, time.Millisecond)
	run := g.start(t, driver)
	assert.True(t, run.Fails().Retryable)
	assert.ErrorContains(t, driver.End(t.Context(), run.Job.StateDir), "Stop the session `"+run.Record().Conversations[0])

	job := run.Job
	job.Retry = true
	assert.Equal(t, "Done.", agenttest.Start(t, driver, job, agenttest.NewHost(t)).Completes())
}

func TestStopOutlastsATaskThatItsFirstCancellationSpares(t *testing.T) {
	t.Parallel()
	g := &gateway{tasks: []object{{"id": "child", "kind": "subagent"}}}
	g.on = script{
		"agent":        func(params gjson.Result) []object { g.begin(params); return []object{accepted} },
		"tasks.cancel": at(2, func() { g.tasks, g.active = nil, true }), // Its end wakes the agent.
	}
	run := g.start(t, g.driver(t, 0))
	run.Stop()
	_ = run.Fails()
	g.Lock()
	defer g.Unlock()
	assert.Empty(t, g.tasks)
	assert.False(t, g.active)
}

func TestPromptThatAPauseAbortedUnreadIsGivenAfterIt(t *testing.T) {
	t.Parallel()
	g, first := &gateway{}, ""
	g.on = script{"agent": func(params gjson.Result) []object {
		switch key := params.Get("idempotencyKey").Str; first {
		case "":
			first, g.active, g.status = key, true, "queued"
			return []object{accepted}
		case key:
			return []object{{"status": "timeout", "summary": "aborted", "stopReason": "rpc"}}
		}
		return nil
	}}
	run := g.start(t, g.driver(t, 0))
	require.NoError(t, run.Pause())
	require.NoError(t, run.Resume())
	assert.Equal(t, "Done.", run.Completes())
	assert.Equal(t, []string{"Work."}, g.heard())
}

func TestMissingSecretIsNotCalledAWrongOne(t *testing.T) {
	t.Parallel()
	g := &gateway{on: script{"connect": func(gjson.Result) []object {
		return []object{{"error": object{"code": "INVALID_REQUEST", "details": object{"code": "AUTH_TOKEN_MISSING"}}}}
	}}}
	assert.ErrorContains(t, g.driver(t, 0).Check(t.Context(), agent.Job{}), "the runner has none; set ERRAND_OPENCLAW_TOKEN")
}

func TestAnswerThatAToolReturnedIsNotSentAgain(t *testing.T) {
	const result = `{"questionId":"asked","status":"RESOLVED"}`
	for name, entry := range map[string]object{
		"Directly":          {"role": "toolResult", "toolName": "errand__ask_human", "content": result},
		"ThroughToolSearch": {"role": "custom", "content": []object{{"type": "toolResult", "toolName": "errand__ask_human", "content": result}}},
	} {
		t.Run(name, func(t *testing.T) {
			entry["__openclaw"] = object{"id": "result"}
			g, host := &gateway{}, agenttest.NewHost(t)
			g.on = script{"agent": at(1, func() { g.transcript = append(g.transcript, entry) })}
			host.Asked("asked", "Go on?")(nil)
			agenttest.Start(t, g.driver(t, 0), newJob(t), host).Completes()
			assert.Equal(t, []string{"Work."}, g.heard())
		})
	}
}

func TestFailedRunSaysWhyAndARateLimitHoldsTheBot(t *testing.T) {
	t.Parallel()
	for reason, code := range map[string]string{"Context overflow": "AGENT_LIMIT_REACHED", "API rate limit reached.": agent.CodeRateLimited} {
		g := &gateway{}
		g.on = script{"agent": func(params gjson.Result) []object {
			g.begin(params)
			g.active, g.status = false, "failed"
			return []object{accepted, {"status": "error", "summary": "failed", "result": object{"meta": object{"error": object{"message": reason}}}}}
		}}
		failure := g.start(t, g.driver(t, 0)).Fails()
		assert.Contains(t, failure.Message, reason)
		assert.Equal(t, code, failure.Code)
		assert.Equal(t, code != agent.CodeRateLimited, failure.RetryAt.IsZero())
	}
}
