package diffs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/cli/lookup"
)

func TestDiffPathsAreFoundFromAnyFolder(t *testing.T) {
	docs := filepath.Join(t.TempDir(), "web", "docs")
	require.NoError(t, os.MkdirAll(docs, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(docs, "README.md"), nil, 0o600))
	t.Chdir(docs)
	files := []lookup.FileDiff{{Path: "README.md"}, {Path: "docs/README.md"}, {Path: "src/new.go", OldPath: new("lib/old.go")}, {Path: `a\b`}}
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

func TestPathsBecomePatternsThatKeepOnlyThem(t *testing.T) {
	assert.Empty(t, excludeAllExcept(nil))
	assert.Equal(t, []string{"/*", "!/docs", "!/src", "/src/*", `!/src/\[id]\ \*.go`}, excludeAllExcept([]string{"src/[id] *.go", "docs/api/a.md", "docs"}))
}
