//go:build linux || darwin

package runner_test

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

// call reports a shell command and its result.
func (p *fakeAgent) call(command, result string) {
	id := rand.Text()
	input := agent.Encode(map[string]string{"command": command, "description": "Try " + id})
	p.Message(agent.Message{Kind: agent.ToolCall, Body: "Bash: " + command, Data: agent.CallData(id, "Bash", input)})
	p.Checkpoint()
	p.Message(agent.Message{Kind: agent.ToolResult, Body: result, Data: agent.Encode(map[string]string{"id": id})})
}

func (s session) questions() string {
	return s.current("interventions { nodes { kind prompt } }").Get("interventions.nodes").Raw
}

func TestLoopHaltsTheAgentAndProgressOrPollingDoesNot(t *testing.T) {
	w := newWorld(t)
	agents, clock := w.useFakeAgents(), clockwork.NewFakeClock()
	w.config.Clock = clock
	w.startRunner()
	s := w.queue("work")
	p := agents.next()
	for _, step := range []func(i int){
		func(int) { p.call("sleep 5; curl localhost", "not yet") },
		func(int) { clock.Advance(30 * time.Second); p.call("gh run view", "queued") },
		func(i int) { p.call("make", fmt.Sprint(i, " errors")) },
		func(i int) { p.write(fmt.Sprint(i)); p.call("./generate", "ok") },
	} {
		for i := range 11 {
			step(i)
		}
	}
	for range 15 { // The last five stand for calls that were made before the halt took effect.
		p.call("cat missing", "no such file")
	}

	agenttest.Eventually(t, "the halt", p.paused.Load)
	assert.JSONEq(t, `[{"kind": "LOOP", "prompt": "The agent has made the same call 10 times in a row, with the same result and no file changed: \"Bash: cat missing\". Go on?"}]`, s.questions())
	s.answer("continue")
	agenttest.Eventually(t, "the agent to continue", func() bool { return !p.paused.Load() })
	for range 9 {
		p.call("cat missing", "no such file")
	}
	p.finish("done")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, int64(1), s.current("interventions { nodes { id } }").Get("interventions.nodes.#").Int())
}

func TestSilenceIsReportedButNotWhileTheAgentIsPaused(t *testing.T) {
	w := newWorld(t)
	agents, clock := w.useFakeAgents(), clockwork.NewFakeClock()
	w.config.Clock = clock
	w.startRunner()
	s := w.queue("work")
	p := agents.next()
	pass := func(d time.Duration) {
		require.NoError(t, clock.BlockUntilContext(t.Context(), 1))
		clock.Advance(d)
		require.NoError(t, clock.BlockUntilContext(t.Context(), 1))
	}
	// isSilent first waits for the reports so far, with one that is no sign of life.
	isSilent := func() bool {
		conversation := rand.Text()
		p.Conversation(conversation)
		agenttest.Eventually(t, "the reports", func() bool { return s.get("externalId").Get("externalId").Str == conversation })
		return s.current("silentSince").Get("silentSince").Str != ""
	}

	s.control("pauseTask")
	agenttest.Eventually(t, "the pause", p.paused.Load)
	pass(time.Hour)
	s.control("resumeTask")
	agenttest.Eventually(t, "the agent to continue", func() bool { return !p.paused.Load() })
	pass(14 * time.Minute)
	assert.False(t, isSilent())
	pass(time.Minute)
	assert.True(t, isSilent())
	assert.False(t, p.paused.Load())

	p.Message(agent.Message{Kind: agent.Text, Body: "Still here."})
	pass(time.Minute)
	assert.False(t, isSilent())
}
