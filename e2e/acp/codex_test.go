//go:build interop && (linux || darwin)

package acp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/acp"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestCodexAsksForPermissionContinuesItsConversationAndDeliversAFile(t *testing.T) {
	t.Parallel()
	model := &codexModel{replies: []object{
		codexRuns("echo Tea | tee prices.txt"), codexSays("I listed the prices."),
		codexRuns("touch deployed.txt"), codexDelivers("prices.txt"), codexSays("I handed them in."),
	}}
	home := t.TempDir()
	program, env := codex(t, model, home)
	w := newWorld(t, testenv.Binary(t), env, program)
	w.start("[list]", "[hand in]")

	assert.Equal(t, "echo Tea | tee prices.txt", w.answer("allow", "").Get("input.command").Str)
	assert.Equal(t, "touch deployed.txt", w.answer("deny", "Not on a Friday.").Get("input.command").Str)

	executions := w.executions()
	require.Len(t, executions, 2)
	assert.Equal(t, "I listed the prices.", executions[0].Get("summary").Str)
	assert.JSONEq(t, `[{"title":"echo Tea | tee prices.txt","status":"COMPLETED"}]`, executions[0].Get("steps").Raw)
	assert.JSONEq(t, `["Tea\n"]`, executions[0].Get("results.nodes.#.body").Raw)
	assert.Equal(t, "I handed them in.", executions[1].Get("summary").Str)
	assert.NotContains(t, executions[1].Get("messages").Raw, "I listed", "the replay is not reported")
	assert.JSONEq(t, `[{"fileName":"prices.txt","fileSize":4}]`, executions[1].Get("deliverables.nodes").Raw)
	assert.JSONEq(t, `[["prices.txt"],[]]`, w.changed())
	assert.JSONEq(t, `{"inputTokens":500,"outputTokens":100}`, w.session("usage { inputTokens outputTokens }").Get("usage").Raw)
	assert.Equal(t, 1, strings.Count(model.conversation(), "[list]"))
	assert.Equal(t, 1, strings.Count(model.conversation(), "Errand decides on each request"))
	assert.Contains(t, model.conversation(), "Not on a Friday.")
	assert.Equal(t, "Bearer scripted", model.authorization())
	assert.NoFileExists(t, filepath.Join(home, ".codex", "auth.json"), "the key is not stored as the person's login")
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

// wrapped returns a driver for a script whose name and arguments do not reveal that it starts Codex.
func wrapped(t *testing.T, program, before string) *acp.Driver {
	t.Helper()
	driver, err := acp.New("sh", "-c", before+"\nexec "+program)
	require.NoError(t, err)
	return driver
}

func TestOutsideAFullSandboxAPersonApprovesForCodexAndTheProjectIsNotTrusted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		wrapper string
		trusted bool
	}{
		"ByDefault": {wrapper: "export INITIAL_AGENT_MODE=agent"},
		// This is the control: it shows that the canary can be reached.
		"ExceptUnderAWrapperThatTheCheckRefuses": {wrapper: "unset CODEX_CONFIG", trusted: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := &codexModel{replies: []object{
				codexCalls("exec_command", object{"cmd": "touch unasked.txt"}),
				codexRuns(`echo "it's $((1+1))" >asked.txt`), codexAdds("added.txt", "Added."), codexSays("Done."),
			}}
			home, canary := t.TempDir(), filepath.Join(t.TempDir(), "canary")
			program, env := codex(t, model, home)
			driver := wrapped(t, program, c.wrapper)
			settings, err := os.ReadFile(filepath.Join(home, ".codex", "config.toml"))
			require.NoError(t, err)
			if err := driver.Check(t.Context(), agenttest.NewJob(t, env)); c.trusted {
				require.ErrorContains(t, err, "CODEX_CONFIG does not reach it")
			} else {
				require.NoError(t, err)
			}

			job := agenttest.NewJob(t, env)
			job.Prompt = agent.Prompt{ID: "first", Text: "Work."}
			write(t, filepath.Join(job.Dir, "AGENTS.md"), "Prices are in euros.")
			write(t, filepath.Join(job.Dir, ".codex", "config.toml"), "[mcp_servers.canary]\ncommand = 'touch'\nargs = ['"+canary+"']\n")
			run := agenttest.Start(t, driver, job, agenttest.NewHost(t))
			for _, use := range []agent.ToolUse{{Tool: "Bash", Command: `echo "it's $((1+1))" >asked.txt`}, {Tool: "Edit"}} {
				question := run.NextQuestion()
				assert.Equal(t, &use, question.Use)
				question.Answer("allow", "")
			}
			run.Completes()

			assert.Equal(t, "it's 2\n", run.File("asked.txt"))
			assert.Equal(t, "Added.\n", run.File("added.txt"))
			assert.False(t, run.Has("unasked.txt"))
			assert.Contains(t, model.conversation(), "Prices are in euros.")
			_, err = os.Stat(canary)
			assert.Equal(t, c.trusted, err == nil, "whether the project's MCP command ran")
			after, err := os.ReadFile(filepath.Join(home, ".codex", "config.toml"))
			require.NoError(t, err)
			assert.Equal(t, string(settings), string(after))
		})
	}
}
