package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFlagsTakeDurationsAndNumbersAsPeopleTypeThem(t *testing.T) {
	t.Setenv("ERRAND_MAX_ATTEMPTS", "010")
	limits, err := taskLimitsOf(parsed(t, "run", "--timeout", "1d", "--token-budget", "10k"))
	require.NoError(t, err)
	assert.Equal(t, taskLimits{timeoutSeconds: new(86400), maxAttempts: new(10), tokenBudget: new(int64(10_000))}, limits)

	up := parsed(t, "up", "--lease", "1h 30m", "--rate-limit", "1,000")
	assert.Equal(t, []string{"1h30m0s", "1000"}, []string{flagValue(up, "lease"), flagValue(up, "rate-limit")})
	assert.ErrorContains(t, up.ParseFlags([]string{"--event-retention", "1M"}), "minutes or months")
	assert.Contains(t, up.UsageString(), "(default 1m0s)")
	assert.NotContains(t, up.UsageString(), "(default 0")
}

func TestLinesReadsAFileOfPrompts(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"tonight.txt": "\xef\xbb\xbfAdd a test\r\n\r\nShip it\r\n", "my plan": "# Plan\n- [x] Think\n- [ ] Act\n---\n", "done.md": "- [x] Think", "empty.txt": "",
	} {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	read := func(args ...string) ([]string, error) {
		cmd := parsed(t, "queue", "add", "--lines")
		cmd.SetContext(t.Context())
		cmd.SetIn(strings.NewReader("1. Rest"))
		return readPrompts(cmd, args...)
	}
	prompts, err := read("tonight.txt", "my plan", "-", "Update README.md\nls")
	require.NoError(t, err)
	assert.Equal(t, []string{"Add a test", "Ship it", "Act", "Rest", "Update README.md", "ls"}, prompts)
	for name, cause := range map[string]string{"tonihgt.txt": `no file "tonihgt.txt"`, "done.md": "no open item", "empty.txt": `"empty.txt" is empty`} {
		_, err := read(name)
		assert.ErrorContains(t, err, cause)
	}
}

func TestDiffPathsAreFoundFromAnyFolder(t *testing.T) {
	docs := filepath.Join(t.TempDir(), "web", "docs")
	require.NoError(t, os.MkdirAll(docs, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(docs, "README.md"), nil, 0o600))
	t.Chdir(docs)
	files := []fileDiff{{Path: "README.md"}, {Path: "docs/README.md"}, {Path: "src/new.go", OldPath: new("lib/old.go")}, {Path: `a\b`}}
	for arg, want := range map[string][]string{
		"README.md": {"README.md"}, "./README.md": {"docs/README.md"}, "../src/new.go": {"src/new.go"}, `src\new.go`: {"src/new.go"},
		"old.go": {"lib/old.go", "src/new.go"}, `a\b`: {`a\b`}, "missing.go": {"missing.go"}, ".": nil, "./": nil,
	} {
		paths, err := findPaths([]string{arg}, "web", files)
		require.NoError(t, err)
		assert.Equal(t, want, paths, arg)
	}
	_, err := findPaths([]string{""}, "web", files)
	assert.ErrorContains(t, err, "the path is empty")
}
