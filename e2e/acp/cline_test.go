//go:build interop && (linux || darwin)

package acp_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/e2e/cline/clinetest"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

var clineKey = []string{"CLINE_PROVIDER=anthropic", "CLINE_MODEL=claude-sonnet-4-6", "CLINE_API_KEY=scripted"}

func TestClineRunsOnlyWhatIsAllowedAndContinuesItsConversation(t *testing.T) {
	t.Parallel()
	shell := func(command string) script.Reply {
		return script.Tool("run_commands", map[string]any{"commands": []string{command}})
	}
	model := script.NewModel(t)
	model.On("[build]", shell("echo built >built.txt"), script.Say("I built it."))
	model.On("[deploy]", shell("echo deployed >deployed.txt"), script.Say("I may not."), script.Say("On Monday, then."))
	cline := clinetest.New(t, model)
	env := slices.Concat(cline.Env, clineKey)
	w := newWorld(t, filepath.Join(t.TempDir(), "errand"), env, cline.Program, "--data-dir", cline.Data, "--acp")
	w.start("[build]", "[deploy]")

	assert.JSONEq(t, `{"tool":"execute","input":{"commands":["echo built >built.txt"]}}`, w.answer("allow", "").Raw)
	assert.Contains(t, w.answer("deny", "Not on a Friday.").Raw, "deployed.txt")

	executions := w.executions()
	require.Len(t, executions, 2)
	assert.Equal(t, "I built it.", executions[0].Get("summary").Str)
	assert.JSONEq(t, `[{"title":"run_commands: echo built >built.txt","status":"COMPLETED"}]`, executions[0].Get("steps").Raw)
	assert.JSONEq(t, `["I may not.","On Monday, then."]`, executions[1].Get("messages.nodes.#.body").Raw)
	assert.JSONEq(t, `["FAILED"]`, executions[1].Get("steps.#.status").Raw)
	assert.JSONEq(t, `[["built.txt"],[]]`, w.changed())
	assert.Equal(t, 1, strings.Count(model.Last().Prompts, "[build]"))
	assert.Contains(t, model.Last().Prompts, "Not on a Friday.")
}
