//go:build linux || darwin

package runner_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

func TestAgentThatAsksByItselfGetsTheAnswersOfEveryAttempt(t *testing.T) {
	w := newWorldWithRetries(t)
	agents, network := w.useFakeAgents(), w.newLine()
	w.startRunner()
	s := w.queue("first")
	p := agents.next()
	next := func(told ...string) <-chan *agent.Settled {
		result := make(chan *agent.Settled, 1)
		go func() {
			settled, err := p.NextSettled(t.Context(), told)
			assert.NoError(t, err)
			result <- settled
		}()
		return result
	}
	ask := func(prompt string) string {
		var attempts []client.Attempt
		record, err := os.ReadFile(w.claimFiles("attempts.json")[0])
		require.NoError(t, errors.Join(err, json.Unmarshal(record, &attempts)))
		reply, err := client.AskQuestion(t.Context(), w.admin.WithToken(attempts[0].Secret), client.RequestInterventionInput{
			ExecutionId: p.Attempt(), Prompt: prompt, IdempotencyKey: client.NewKey(),
			Actions: []client.InterventionActionInput{{Label: "Yes", Value: "yes"}},
		})
		require.NoError(t, err)
		return reply.RequestIntervention.Intervention.Id
	}
	assert.Nil(t, receive(w, next()))

	first := ask("Ship?")
	waiting := next()
	s.answer("yes")
	assert.Equal(t, &agent.Settled{ID: first, Prompt: "Ship?", Answer: &agent.Answer{Action: "yes"}}, receive(w, waiting))

	second := ask("Announce?")
	waiting = next(first)
	network.cut()
	s.expireLease()
	s.skipWait()
	network.mend()
	assert.Equal(t, &agent.Settled{ID: second, Prompt: "Announce?", Expired: true}, receive(w, waiting))
	assert.NotEqual(t, p.job.ExecutionID, p.Attempt())
	assert.Equal(t, first, receive(w, next(second)).ID)
	assert.Nil(t, receive(w, next(first, second)))
}

type remotePuppets struct {
	*fakeDriver
	ended chan string
}

func (d remotePuppets) End(_ context.Context, stateDir string) error {
	d.ended <- stateDir
	return &agent.Error{Message: "Stop the rest yourself."}
}

func TestNextRunnerEndsWhatAKilledOneLeftInARemoteAgent(t *testing.T) {
	w := newWorld(t)
	kill := w.startProcess(w.server.URL)
	s := w.queue("echo $$ >pid; sleep 600")
	w.pid("pid")
	kill()

	driver := remotePuppets{w.useFakeAgents(), make(chan string, 1)}
	w.config.Driver = driver
	w.startRunner()
	assert.Contains(t, receive(w, driver.ended), s.id)
	w.await(s.task, client.TaskStatusFailed)
	assert.Contains(t, s.get(`currentExecution { messages { nodes { body } } }`).Raw, "Stop the rest yourself.")
}
