//go:build interop && (linux || darwin)

package openclaw_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/openclaw"
)

func newJob(t *testing.T, prompt string) agent.Job {
	t.Helper()
	job := agenttest.NewJob(t, nil)
	job.Prompt = agent.Prompt{ID: "own", Text: prompt}
	return job
}

func saysWhatToChange(t *testing.T, g *gateway) {
	t.Helper()
	spoilt := filepath.Join(t.TempDir(), "device")
	require.NoError(t, os.WriteFile(spoilt, []byte("spoilt"), 0o600))
	for _, c := range []struct {
		cfg          openclaw.Config
		code, advice string
	}{
		{openclaw.Config{Token: "wrong-secret"}, "GATEWAY_UNAUTHORIZED", "set ERRAND_OPENCLAW_TOKEN"},
		{openclaw.Config{Agent: "nobody"}, "UNKNOWN_AGENT", `no agent "nobody"; set --openclaw-agent to one of: main$`},
		{openclaw.Config{KeyFile: spoilt}, "", "is not a device key; remove it"},
		{openclaw.Config{URL: fmt.Sprintf("ws://127.0.0.1:%d/?key=wrong-secret", freePort(t))}, "GATEWAY_UNREACHABLE", "refused.*correct --openclaw-url"},
		// The header makes the gateway treat the runner as being on another machine.
		{openclaw.Config{URL: g.proxy(t, http.Header{"X-Forwarded-For": {"192.0.2.1"}}, nil)}, "DEVICE_NOT_PAIRED", `"openclaw devices approve [0-9a-f-]{36}"`},
	} {
		driver := g.driver(t, c.cfg)
		_, atStart := driver.Start(t.Context(), newJob(t, "Hello."), agenttest.NewHost(t))
		for _, err := range []error{atStart, driver.Check(t.Context(), agent.Job{})} {
			var failure *agent.Error
			require.ErrorAs(t, err, &failure)
			assert.Equal(t, c.code, failure.Code)
			assert.Equal(t, c.code == "GATEWAY_UNREACHABLE", failure.Retryable)
			assert.Regexp(t, c.advice, failure.Message)
			assert.NotContains(t, failure.Message, "wrong-secret")
		}
	}
}

func cutsNeitherLoseNorDoubleAPrompt(t *testing.T, g *gateway) {
	t.Helper()
	// First the prompt is lost, then the confirmation that it was accepted, and then a page with the agent's final
	// message.
	moments := [][2]string{{"method", "agent"}, {"payload.status", "accepted"}, {`payload.messages.#(stopReason=="stop").role`, "assistant"}}
	var cuts atomic.Int32
	url := g.proxy(t, nil, func(frame gjson.Result) bool {
		i := int(cuts.Load())
		return i < len(moments) && frame.Get(moments[i][0]).Str == moments[i][1] && cuts.Add(1) > 0
	})
	job := newJob(t, g.model.prompt(shell("echo ran >>log")))
	run := agenttest.Start(t, g.driver(t, openclaw.Config{URL: url}), job, agenttest.NewHost(t))

	assert.Equal(t, lastWord, run.Completes())
	assert.EqualValues(t, len(moments), cuts.Load())
	assert.Equal(t, "ran\n", run.File("log"))
	assert.Equal(t, 1, strings.Count(g.model.heardBy(run.Job.ExecutionID), job.Prompt.Text))
	record := run.Record()
	assert.Equal(t, []string{lastWord}, record.Bodies(agent.Text))
	assert.Equal(t, []agent.Step{{Title: "exec: echo ran >>log", Status: agent.StepCompleted, Tokens: 87}}, record.Steps)
	assert.Equal(t, 1, record.Checkpoints)
	assert.Equal(t, 2*perReply.Input, record.Usage[len(record.Usage)-1].Input)
}

func nextRunnerEndsWhatALostOneLeft(t *testing.T, g *gateway) {
	t.Helper()
	var gone bool
	url := g.proxy(t, nil, func(frame gjson.Result) bool {
		gone = gone || frame.Get("method").Str == "sessions.abort"
		return gone
	})
	keyFile := filepath.Join(t.TempDir(), "device")
	cfg := openclaw.Config{URL: url, KeyFile: keyFile, Patience: time.Millisecond}
	run := agenttest.Start(t, g.driver(t, cfg), newJob(t, g.model.prompt(shell("echo $$ >pid; exec sleep 600"))), agenttest.NewHost(t))
	pid := agenttest.PID(t, run.Path("pid"))

	require.ErrorContains(t, run.Pause(), "cannot halt OpenClaw")
	assert.Equal(t, "GATEWAY_UNREACHABLE", run.Fails().Code)
	assert.Contains(t, strings.Join(run.Record().Bodies(agent.Text), ""), "OpenClaw may still be working")
	assert.True(t, agenttest.Alive(pid))

	require.NoError(t, g.driver(t, openclaw.Config{KeyFile: keyFile}).End(t.Context(), run.Job.StateDir))
	assert.False(t, agenttest.Alive(pid))
}

func retryTellsEachAnswerOnce(t *testing.T, g *gateway) {
	t.Helper()
	driver, job, answer := g.driver(t, openclaw.Config{}), newJob(t, g.model.prompt()), &agent.Answer{Message: g.model.prompt()}
	host := agenttest.NewHost(t)
	host.Asked("answered", "First?")(answer)
	host.Asked("open", "Second?")
	first := agenttest.Start(t, driver, job, host)
	agenttest.Eventually(t, "the turn on the answer", func() bool { return len(first.Record().Bodies(agent.Text)) == 2 })
	require.NoError(t, first.Pause())
	require.NoError(t, first.Resume())
	assert.False(t, first.Over())
	first.Stop()
	_ = first.Fails()

	job.Retry, host = true, agenttest.NewHost(t)
	host.Asked("answered", "First?")(answer)
	host.Asked("open", "Second?")(nil)
	retry := agenttest.Start(t, driver, job, host)
	retry.Completes()
	heard := g.model.heardBy(retry.Job.ExecutionID)
	for _, words := range []string{job.Prompt.Text, answer.Message, "\"Second?\"\nThe question was closed without an answer"} {
		assert.Equal(t, 1, strings.Count(heard, words), words)
	}
}

func lostConversationBeginsAfreshAndSays(t *testing.T, g *gateway) {
	t.Helper()
	job := newJob(t, "/reset "+g.model.prompt())
	job.Conversation = "agent:main:errand:deleted"
	run := agenttest.Start(t, g.driver(t, openclaw.Config{}), job, agenttest.NewHost(t))
	run.Completes()
	assert.Contains(t, run.Record().Bodies(agent.Text)[0], "begun a fresh one")
	assert.Contains(t, g.model.heardBy(run.Job.ExecutionID), job.Prompt.Text, "a prompt is never the gateway's command")
}
