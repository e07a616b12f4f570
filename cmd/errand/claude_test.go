//go:build interop && (linux || darwin)

package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/claude/claudetest"
)

// pinnedPath returns a PATH on which the only claude is the pinned one.
func pinnedPath(t *testing.T) string {
	t.Helper()
	bin := t.TempDir()
	require.NoError(t, os.Symlink(claudetest.Program(t), filepath.Join(bin, "claude")))
	for _, tool := range []string{"git", "sh", "bash", "env", "cat"} {
		path, err := exec.LookPath(tool)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(bin, tool)))
	}
	return bin
}

func TestClaudeWorksThroughAQueueOfWhichOnePromptIsUndone(t *testing.T) {
	u := newUser(t)
	model := claudetest.NewModel(t)
	model.On("[greet]", claudetest.Think("A file will do.").And(claudetest.Write("hello.txt", "Hello\n")), claudetest.Say("I wrote the greeting."))
	model.On("[build]", claudetest.Bash("sh -c 'echo built' >built.txt\necho done"))
	server := *u
	server.env = slices.Concat(model.Env(), []string{
		"PATH=" + pinnedPath(t), "ERRAND_DATA_DIR=" + u.dataDir, "ERRAND_LISTEN=127.0.0.1:0", "GORACE=atexit_sleep_ms=0",
	})
	server.up("--agent", "claude", "--sandbox", "basic", "--project", ".", "--", "--model", "scripted-model")

	run := u.start("run", "[greet] Greet", "--then", "[build] Build")
	question := run.await(howToAnswer)
	assert.Contains(t, u.ok("inbox"), "  │ command:\n  │   sh -c 'echo built' >built.txt\n  │   echo done\n")
	u.ok("inbox", "answer", question, "allow")
	out := run.exits(0).stdout.String()
	assert.Regexp(t, `(?s)Prompt 1: \[greet\].*│ A file will do.*▸ Write.*hello.txt.*│ I wrote the greeting.*1 file \+1\n.*Prompt 2: \[build\].*▸ Bash.*1 file \+1\n`, out)
	assert.NotRegexp(t, `(?s)I wrote the greeting.*I wrote the greeting`, out)
	assert.Equal(t, "scripted-model", model.Last().Model)

	assert.Equal(t, []string{"built.txt"}, decode[change](u, "diff", "2").paths())
	u.ok("undo", "1")
	assert.Equal(t, []string{"built.txt"}, entries(t, u.dir))
}
