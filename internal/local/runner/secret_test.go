//go:build linux || darwin

package runner_test

import (
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

func TestNoSecretThatAnAgentRepeatsIsShownOrLogged(t *testing.T) {
	w := newWorld(t)
	log, err := os.CreateTemp(t.TempDir(), "log")
	require.NoError(t, err)
	defer log.Close()
	w.config.Log = slog.New(slog.NewTextHandler(io.MultiWriter(log, t.Output()), nil))
	agents := w.useFakeAgents()
	stop := w.startRunner()
	s := w.queue("first")
	p := agents.next()
	attempts, err := client.ReadAttempts(w.claimFiles("attempts.json")[0])
	require.NoError(t, err)
	cutShort := attempts[0].Secret[:len(attempts[0].Secret)-1]
	said := strings.Join([]string{attempts[0].Secret, cutShort, w.token}, " ")
	data := agent.Encode(map[string]string{"said": said})

	p.Message(agent.Message{Kind: agent.ToolCall, Body: said, Data: data})
	p.Steps([]agent.Step{{Title: said}})
	answered := make(chan error)
	go func() {
		_, err := p.Ask(t.Context(), agent.Question{Kind: agent.Permission, Prompt: said, Details: data, Actions: []agent.Action{{Label: said, Value: "allow"}}})
		answered <- err
	}()
	s.answer("allow")
	require.NoError(t, receive(w, answered))
	p.fail(&agent.Error{Message: said, Details: map[string]any{"said": said}})
	w.await(s.task, client.TaskStatusFailed)
	stop()

	shown := s.current(`messages { nodes { body data } } steps { title } error { message details }
		interventions { nodes { prompt details actions { label } } }`).Raw
	logged, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	assert.Equal(t, 8, strings.Count(shown, "errand_exec_[hidden] errand_exec_[hidden] errand_bot_[hidden]"), shown)
	for _, secret := range []string{cutShort, w.token} {
		assert.NotContains(t, shown+string(logged), secret)
	}
}
