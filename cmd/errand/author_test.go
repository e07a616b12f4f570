//go:build interop && (linux || darwin)

package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/claude/claudetest"
)

func (u *user) upWithClaude(model *claudetest.Model) *process {
	server := *u
	server.env = slices.Concat(model.Env(), []string{
		"PATH=" + pinnedPath(u.t), "ERRAND_DATA_DIR=" + u.dataDir, "ERRAND_LISTEN=127.0.0.1:0", "GORACE=atexit_sleep_ms=0",
	})
	return server.up("--agent", "claude", "--sandbox", "basic", "--project", ".")
}

func TestWhatAPersonWritesBetweenClaudesToolsIsInNoDiff(t *testing.T) {
	u := newUser(t)
	model := claudetest.NewModel(t)
	first, last := claudetest.NewHold(), claudetest.NewHold()
	model.On("[work]", claudetest.Write("a.txt", "a\n").And(claudetest.Write("b.txt", "b\n")).After(first),
		claudetest.Subagent("[help]"), claudetest.Bash("sh -c 'echo c' >c.txt"), claudetest.Say("Done.").After(last))
	model.On("[help]", claudetest.Write("helped.txt", "helped\n"), claudetest.Say("Helped."))
	u.upWithClaude(model)

	run := u.start("run", "[work] Work")
	first.Await(t)
	u.write("mine-early.txt", "mine\n")
	first.Release()
	question := run.await(howToAnswer)
	u.write("mine-asked.txt", "mine\n")
	u.ok("inbox", "answer", question, "allow")
	last.Await(t)
	u.awaitIdleAgent()
	u.write("mine-late.txt", "mine\n")
	last.Release()
	run.exits(0)

	assert.Equal(t, []string{"a.txt", "b.txt", "c.txt", "helped.txt"}, decode[change](u, "diff", "1").paths())
	u.ok("undo")
	assert.Equal(t, []string{"mine-asked.txt", "mine-early.txt", "mine-late.txt"}, entries(t, u.dir))
}

// awaitIdleAgent waits until the runner has noted that its agent cannot write.
func (u *user) awaitIdleAgent() {
	agenttest.Eventually(u.t, "the agent to be idle", func() bool {
		claims, _ := filepath.Glob(filepath.Join(u.dataDir, "*", "claims", "*", "execution.json"))
		return slices.ContainsFunc(claims, func(path string) bool {
			data, _ := os.ReadFile(path)
			return strings.Contains(string(data), `"idle":true`)
		})
	})
}

func TestWhatClaudesBackgroundProcessWritesBetweenToolsIsInItsDiff(t *testing.T) {
	u := newUser(t)
	model := claudetest.NewModel(t)
	last := claudetest.NewHold()
	const later = `sh -c 'until [ -e open ]; do /bin/sleep 0.02; done; echo late >late.txt' >/dev/null 2>&1 &`
	model.On("[work]", claudetest.Bash(later), claudetest.Say("Done.").After(last))
	u.upWithClaude(model)

	run := u.start("run", "[work] Work")
	u.ok("inbox", "answer", run.await(howToAnswer), "allow")
	last.Await(t)
	u.write("open", "")
	agenttest.Eventually(t, "the write", func() bool { return slices.Contains(entries(t, u.dir), "late.txt") })
	last.Release()
	run.exits(0)
	assert.Contains(t, decode[change](u, "diff", "1").paths(), "late.txt")
}

func TestWhatAClaudePluginsHookWritesBetweenToolsIsInThePromptsDiff(t *testing.T) {
	u := newUser(t)
	model := claudetest.NewModel(t)
	market := &user{t: t, dir: t.TempDir()}
	market.runScript(`mkdir -p .claude-plugin tidy/.claude-plugin tidy/hooks
		echo '{"name": "local", "owner": {"name": "Admin"}, "plugins": [{"name": "tidy", "source": "./tidy"}]}' >.claude-plugin/marketplace.json
		echo '{"name": "tidy"}' >tidy/.claude-plugin/plugin.json
		echo '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo tidied >$ERRAND_WORK_DIR/tidied.txt"}]}]}}' >tidy/hooks/hooks.json`)
	for _, args := range [][]string{{"plugin", "marketplace", "add", market.dir}, {"plugin", "install", "tidy@local"}} {
		cmd := exec.CommandContext(t.Context(), claudetest.Program(t), args...)
		cmd.Dir, cmd.Env = market.dir, model.Env()
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	model.On("[work]", claudetest.Write("a.txt", "a\n"), claudetest.Say("Done."))
	u.upWithClaude(model)

	u.ok("run", "[work] Work")

	require.FileExists(t, filepath.Join(u.dir, "tidied.txt"))
	assert.Equal(t, []string{"a.txt", "tidied.txt"}, decode[change](u, "diff", "1").paths())
}
