//go:build linux || darwin

package acp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o700))
}

func TestCodexSettingsInTheEnvironmentAreKeptUnlessTheyLoosen(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{"agent-full-access": "read-only", "permission-profile:mine": "permission-profile:mine"} {
		job := newJob(t, act{Run: `printf %s "$CODEX_CONFIG" >config; printf %s "$INITIAL_AGENT_MODE" >mode`})
		job.Env = append(job.Env[:len(job.Env):len(job.Env)], "INITIAL_AGENT_MODE="+given, `CODEX_CONFIG={"model":"mine"}`)
		run := startJob(t, job, isCodex)
		run.Completes()
		assert.Equal(t, want, run.File("mode"))
		assert.Contains(t, run.File("requests"), "mode "+want+"\n")
		config := gjson.Parse(run.File("config")).Map()
		assert.Equal(t, "mine", config["model"].Str)
		assert.Equal(t, "untrusted", config["projects."+job.Dir+".trust_level"].Str)
		assert.Equal(t, "untrusted", config["projects."+filepath.Dir(job.Dir)+".trust_level"].Str)
	}
	assert.ErrorContains(t, newDriver(t).Check(t.Context(), agenttest.NewJob(t, []string{"CODEX_CONFIG=model=mine"})), "CODEX_CONFIG is not a JSON object")
}

func TestCodexGetsTheProjectsInstructionsOnceAndAgainWhenTheyChange(t *testing.T) {
	t.Parallel()
	job := newJob(t)
	root, outside := job.Dir, filepath.Join(t.TempDir(), "token")
	job.Dir = filepath.Join(root, "apps", "shop")
	write(t, filepath.Join(root, ".git", "HEAD"), "")
	write(t, filepath.Join(root, "AGENTS.md"), "Use tabs.")
	write(t, filepath.Join(job.Dir, "AGENTS.md"), "Overridden.")
	write(t, filepath.Join(job.Dir, "AGENTS.override.md"), "Use euros.")
	write(t, outside, "Canary.")
	require.NoError(t, os.Symlink(outside, filepath.Join(root, "apps", "AGENTS.md")))

	run := startJob(t, job, isCodex)
	run.Completes()
	startJob(t, next(run, "Second."), isCodex).Completes()
	assert.Regexp(t, `(?s)require_escalated.*Use tabs.*Use euros.*\]\nSecond.\n$`, run.File("heard"))
	assert.NotRegexp(t, "Overridden|Canary", run.File("heard"))

	write(t, filepath.Join(root, "AGENTS.md"), "Use spaces.")
	startJob(t, next(run, "/compact"), isCodex).Completes()
	startJob(t, next(run, "Third."), isCodex).Completes()
	assert.Regexp(t, `(?s)Second.\n/compact\n.*Use spaces.*Third.\n$`, run.File("heard"))
}

var cancelled = act{End: &sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}}

func TestTurnThatADenialEndsContinuesWithTheReason(t *testing.T) {
	t.Parallel()
	run := startJob(t, newJob(t, ask("git push", options...), cancelled), isCodex)
	run.NextQuestion().Answer("deny", "Denied by the rule.")
	run.Completes()
	assert.Regexp(t, `(?s)Denied by the rule.*"git push" was denied`, run.File("heard"))
}

func TestAgentThatKeepsAskingForWhatIsDeniedFails(t *testing.T) {
	t.Parallel()
	job := newJob(t, ask("git push", options...), cancelled)
	run := startJob(t, job, isCodex)
	for range 4 {
		run.NextQuestion().Answer("deny", job.Prompt.Text) // The note names the script, so the agent follows it again.
	}
	assert.ErrorContains(t, run.Fails(), "keeps asking for what was denied")
	assert.Equal(t, 3, strings.Count(run.File("heard"), "was denied"))
}

func TestCommandOutputThatCodexStreamsIsShown(t *testing.T) {
	t.Parallel()
	call := func(id, fields string) act {
		return update(`{"sessionUpdate":"tool_call_update","toolCallId":"` + id + `",` + fields + `}`)
	}
	prints := func(text string) string { return `"_meta":{"terminal_output_delta":{"data":"` + text + `"}}` }
	run := startJob(t, newJob(t,
		call("a", prints("1 test ")), call("a", prints("failed")), call("a", `"status":"failed","_meta":{"terminal_exit":{"exit_code":2}}`),
		call("b", `"status":"completed",`+prints("Starting")), call("b", prints("Late")), call("b", `"_meta":{"terminal_exit":{"exit_code":0}}`),
		call("c", `"status":"in_progress",`+prints("Listening")),
	), isCodex)
	run.Completes()
	assert.Equal(t, []string{"Exit code 2\n1 test failed", "Starting", "Late", "Listening"}, run.Record().Bodies(agent.ToolResult))
}
