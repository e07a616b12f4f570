//go:build interop && linux

package acp_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/e2e/cline/clinetest"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/acp"
	"github.com/errand/errand/internal/local/agent/agenttest"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/local/sandbox"
)

// continueInFull runs one prompt unconfined, and the next prompt of that conversation in a full sandbox.
func continueInFull(t *testing.T, env []string, program string, args ...string) {
	t.Helper()
	driver, err := acp.New(program, args...)
	require.NoError(t, err)
	job := agenttest.NewJob(t, env)
	job.Prompt = agent.Prompt{ID: "first", Text: "[before]"}
	first := agenttest.Start(t, driver, job, agenttest.NewHost(t))
	first.Completes()

	needs := driver.Needs(env, job.Dir)
	launcher, err := sandbox.New(t.Context(), sandbox.Config{
		Options: sandbox.Options{Level: sandbox.Full}, Dir: t.TempDir(), Env: env, Programs: [][]string{needs.Program},
	})
	require.NoError(t, err)
	require.Equal(t, sandbox.Full, launcher.Status().Level, launcher.Status().Problem)
	box, err := launcher.Open(t.Context(), sandbox.Spec{Name: job.ExecutionID, Project: job.Dir, Root: job.Dir, Needs: needs})
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = box.Close(context.WithoutCancel(t.Context())) })
	job.Sandbox, job.Env = box, box.Env()
	job.Conversation, job.Prompt = first.Record().Conversations[0], agent.Prompt{ID: "second", Text: "[after]"}
	second := agenttest.Start(t, driver, job, agenttest.NewHost(t))
	second.Completes()
	assert.Equal(t, []string{"After."}, second.Record().Bodies(agent.Text))
}

func TestConversationThatBeganUnconfinedGoesOnInAFullSandbox(t *testing.T) {
	t.Run("Codex", func(t *testing.T) {
		model := &codexModel{replies: []object{codexSays("Before."), codexSays("After.")}}
		program, env := codex(t, model, t.TempDir())
		continueInFull(t, env, program)
		assert.Contains(t, model.conversation(), "[before]")
	})
	t.Run("Gemini", func(t *testing.T) {
		model := &geminiModel{replies: []string{`{"text":"Before."}`, `{"text":"After."}`}}
		program, env := gemini(t, model, t.TempDir())
		continueInFull(t, env, program, "--acp", "--skip-trust", "--model", "gemini-2.5-flash")
		assert.Contains(t, model.conversation(), "[before]")
	})
	t.Run("Cline", func(t *testing.T) {
		model := script.NewModel(t)
		model.On("[before]", script.Say("Before."))
		model.On("[after]", script.Say("After."))
		cline := clinetest.New(t, model)
		continueInFull(t, slices.Concat(cline.Env, clineKey), cline.Program, "--data-dir", cline.Data, "--acp")
		assert.Contains(t, model.Last().Prompts, "[before]")
	})
}
