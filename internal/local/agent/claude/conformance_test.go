//go:build interop

package claude_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/claude"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

func TestConformance(t *testing.T) {
	agenttest.Conform(t, func(t *testing.T) agenttest.Subject {
		t.Helper()
		driver, err := claude.New(script.Program(t), "--allowedTools", "Bash")
		require.NoError(t, err)
		model := script.NewModel(t)
		prompt := func(reply script.Reply) string {
			marker := rand.Text()
			model.On(marker, reply)
			return marker
		}
		return agenttest.Subject{
			Driver: driver, Env: model.Env(), CanSend: true, Remembers: true, CanPause: true,
			Run:   func(command string) string { return prompt(script.Bash(command)) },
			Say:   func(text string) string { return prompt(script.Say(text)) },
			Fail:  func() (string, string) { return prompt(script.Fail(404)), "Claude Code cannot use its model" },
			Ask:   func() string { return prompt(script.Ask("Which?", "This", "That")) },
			Heard: func(*agenttest.Run) string { return model.Last().Prompts },
		}
	})
}

func TestConformanceOnProviderFaults(t *testing.T) {
	t.Parallel()
	agenttest.ConformOnProviderFaults(t, func(t *testing.T, fault agenttest.ProviderFault) agenttest.FailingAgent {
		t.Helper()
		driver, err := claude.New(script.Program(t))
		require.NoError(t, err)
		model := script.NewModel(t)
		model.On("[go]", script.Fault(fault))
		return agenttest.FailingAgent{Driver: driver, Env: model.Env(), Prompt: "[go]"}
	})
}
