package claudetest

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// startedIn is the folder of the package under test, even after a test changes the working directory.
var startedIn, _ = os.Getwd()

// Program returns the path of the Claude Code that e2e/agents pins. It never looks on the PATH.
func Program(t testing.TB) string {
	t.Helper()
	return Pinned(t, "@anthropic-ai/claude-code-PLATFORM*/claude")
}

// Pinned returns the file in the packages of e2e/agents that matches a pattern. PLATFORM in the pattern stands for
// npm's name of this platform.
func Pinned(t testing.TB, pattern string) string {
	t.Helper()
	pattern = strings.Replace(pattern, "PLATFORM", runtime.GOOS+"-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1), 1)
	root := startedIn
	for ; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
	}
	found, _ := filepath.Glob(filepath.Join(root, "e2e/agents/node_modules", pattern))
	require.NotEmpty(t, found, `%s is not installed; run "npm ci" in e2e/agents`, pattern)
	return found[0]
}

// Env returns a whole environment in which Claude Code has a scratch home, talks to this model alone, and does not
// retry a failed request. Of two entries for one variable the later wins, so append to change one.
func (m *Model) Env() []string {
	return []string{
		"PATH=/usr/bin:/bin",
		"HOME=" + m.home,
		"CLAUDE_CONFIG_DIR=" + m.ConfigDir(),
		"CLAUDE_CODE_TMPDIR=" + m.home,
		"ANTHROPIC_BASE_URL=" + m.server.URL,
		"ANTHROPIC_API_KEY=scripted",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_MAX_RETRIES=0",
		"DISABLE_AUTOUPDATER=1",
		"DISABLE_ERROR_REPORTING=1",
		"DISABLE_TELEMETRY=1",
	}
}

// ConfigDir is where Claude Code keeps its settings and transcripts.
func (m *Model) ConfigDir() string { return filepath.Join(m.home, ".claude") }

// LoseConversations deletes Claude Code's transcripts, as its own clean-up does after some weeks.
func (m *Model) LoseConversations(t testing.TB) {
	t.Helper()
	require.NoError(t, os.RemoveAll(filepath.Join(m.ConfigDir(), "projects")))
}
