//go:build interop && (linux || darwin)

package acp_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/e2e/cline/clinetest"
	"github.com/errand/errand/internal/local/agent/acp"
	"github.com/errand/errand/internal/local/agent/agenttest"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

func failingAgent(t *testing.T, env []string, program string, args ...string) agenttest.FailingAgent {
	t.Helper()
	driver, err := acp.New(program, args...)
	require.NoError(t, err)
	return agenttest.FailingAgent{Driver: driver, Env: append(env, "GORACE=atexit_sleep_ms=0"), Prompt: "[go]"}
}

func TestCodexConformsOnProviderFaults(t *testing.T) {
	t.Parallel()
	agenttest.ConformOnProviderFaults(t, func(t *testing.T, fault agenttest.ProviderFault) agenttest.FailingAgent {
		t.Helper()
		home := t.TempDir()
		program, env := codex(t, fault, home)
		// Retries can be switched off only for a custom provider.
		path := filepath.Join(home, ".codex", "config.toml")
		settings, err := os.ReadFile(path)
		require.NoError(t, err)
		write(t, path, regexp.MustCompile(`openai_base_url = (".*")`).ReplaceAllString(string(settings), `model_provider = "scripted"
			model_providers.scripted = { name = "Scripted", base_url = $1, wire_api = "responses", request_max_retries = 0, stream_max_retries = 0 }`))
		return failingAgent(t, env, program)
	})
}

func TestGeminiConformsOnProviderFaults(t *testing.T) {
	t.Parallel()
	agenttest.ConformOnProviderFaults(t, func(t *testing.T, fault agenttest.ProviderFault) agenttest.FailingAgent {
		t.Helper()
		program, env := gemini(t, fault, t.TempDir())
		return failingAgent(t, env, program, "--acp", "--skip-trust", "--model", "gemini-2.5-flash")
	})
}

func TestClineConformsOnProviderFaults(t *testing.T) {
	t.Parallel()
	agenttest.ConformOnProviderFaults(t, func(t *testing.T, fault agenttest.ProviderFault) agenttest.FailingAgent {
		t.Helper()
		model := script.NewModel(t)
		model.On("[go]", script.Fault(fault))
		cline := clinetest.New(t, model)
		return failingAgent(t, slices.Concat(cline.Env, clineKey), cline.Program, "--data-dir", cline.Data, "--acp")
	})
}
