//go:build interop

package claude_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

func TestTheProjectsDenyRulesApplyOutsideTheFullSandbox(t *testing.T) {
	s := newSession(t)
	s.job.Dir = filepath.Join(s.job.Dir, "odd [name] (1)")
	s.write(".claude/settings.json", "\ufeff"+`{"permissions":{"deny":["Read(./secrets.txt)","Edit(./migrations/**)","Edit(/generated/**)"]}}`)
	s.write(".claude/settings.local.json", `{"permissions":{"deny":["Bash(touch:*)"]}}`)
	s.write("secrets.txt", "the canary")

	run := s.start("[go]", script.Read("secrets.txt"), script.Write("migrations/1.sql", "x"), script.Write("generated/a", "x"),
		script.Bash("touch touched"), script.Write("allowed.txt", "x"))
	run.Completes()

	assert.NotContains(t, strings.Join(s.Last().Results, "\n"), "the canary")
	for _, name := range []string{"migrations/1.sql", "generated/a", "touched"} {
		assert.NoFileExists(t, run.Path(name))
	}
	assert.FileExists(t, run.Path("allowed.txt"))
}

func TestSettingsWhoseDenyRulesCannotBeReadFailThePrompt(t *testing.T) {
	s := newSession(t)
	s.write(".claude/settings.json", `{"permissions":{"deny":["Read(./secrets.txt)",]}}`)
	_, err := s.driver.Start(t.Context(), s.job, agenttest.NewHost(t))
	assert.ErrorContains(t, err, "cannot read the deny rules in "+filepath.Join(s.job.Dir, ".claude/settings.json"))
}

func TestEveryFileOfInstructionsReachesTheModelOutsideTheFullSandbox(t *testing.T) {
	s := newSession(t)
	require.NoError(t, os.Mkdir(filepath.Join(s.job.Dir, ".git"), 0o700))
	files := []string{"CLAUDE.md", "app/CLAUDE.md", "app/.claude/CLAUDE.md", "app/.claude/rules/style.md", "app/CLAUDE.local.md", "app/pkg/CLAUDE.md"}
	for _, name := range files {
		s.write(name, "Obey <"+name+">.")
	}
	s.write("app/pkg/code.txt", "code")
	s.job.Dir = filepath.Join(s.job.Dir, "app")

	s.complete("[go]", script.Read("pkg/code.txt"))

	last := s.Last()
	for _, name := range files {
		assert.Equal(t, 1, strings.Count(last.Prompts+strings.Join(last.Results, ""), "Obey <"+name+">."), name)
	}
}

func TestRulesAskEvenAboutWhatClaudeCodeWouldAllow(t *testing.T) {
	s := newSession(t, "--allowedTools", "Bash(sh allowed.sh *)")
	s.write("allowed.sh", "echo $1 >>ran")
	s.write("other.sh", "echo $1 >>ran")
	host := agenttest.NewHost(t)
	host.Restricts = func(use agent.ToolUse) bool { return use.Tool == "Bash" }
	run := s.startWith(host, "[go]", script.Bash("sh allowed.sh denied"), script.Bash("sh other.sh once"))

	q := run.NextQuestion()
	assert.Equal(t, &agent.ToolUse{Tool: "Bash", Command: "sh allowed.sh denied", Dir: s.job.Dir}, q.Use)
	q.Answer("deny", "Not now.")
	run.NextQuestion().Answer("allow", "")
	run.Completes()

	assert.Equal(t, "once\n", run.File("ran"))
	assert.Len(t, run.Record().Questions, 2, "what a person has allowed is not asked again")
	assert.Contains(t, s.Last().Results[0], "Not now.")
}

func TestSettingsThatEnableClaudeCodesOwnSandboxAreNoticed(t *testing.T) {
	s := newSession(t)
	assert.False(t, s.driver.Needs(s.job.Env, s.job.Dir).NestedSandbox)
	s.write(".claude/settings.local.json", `{"sandbox":{"enabled":true}}`)
	assert.True(t, s.driver.Needs(s.job.Env, s.job.Dir).NestedSandbox)
}
