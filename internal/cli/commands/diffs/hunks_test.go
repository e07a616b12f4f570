package diffs

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
)

func TestAnyContextGivesTheLinesThatGitWould(t *testing.T) {
	dir := t.TempDir()
	var before, after strings.Builder
	for n := 1; n <= 60; n++ {
		line := "line " + strconv.Itoa(n) + "\n"
		before.WriteString(line)
		after.WriteString(map[int]string{1: "first\n", 20: "-- twenty\n" + line, 31: line + "more\nand more\n"}[n])
		if n != 1 && n != 20 && n != 31 && n != 50 {
			after.WriteString(line)
		}
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "old"), []byte(before.String()), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "café menu"), []byte(after.String()), 0o600))
	gitDiff := func(context int) filePatch {
		git := exec.CommandContext(t.Context(), "git", "diff", "--no-index", "--unified="+strconv.Itoa(context), "old", "café menu")
		git.Dir, git.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
		patch, _ := git.Output() // It exits with 1 for a difference.
		files := splitPatch(string(patch))
		require.Len(t, files, 1)
		return files[0]
	}
	stored := gitDiff(patchContext)
	path, isOnBothSides := stored.path()
	assert.Equal(t, []any{"café menu", true}, []any{path, isOnBothSides})
	for context, hunkCount := range map[int]int{0: 4, 1: 4, 3: 4, 6: 3, 100: 1} {
		hunks := hunksOf(withUnchangedLines(stored.lines, after.String()), context)
		require.Len(t, hunks, hunkCount, context)
		var drawn strings.Builder
		for _, hunk := range hunks {
			view.Hunk(term.NewPrinter(&drawn), hunk, nil)
		}
		withoutNumbers := regexp.MustCompile(`(?m)^ +\d+ `).ReplaceAllString(drawn.String(), "")
		assert.Equal(t, gitDiff(context).lines, splitPatch("diff --git a/f b/f\n" + withoutNumbers)[0].lines, context)
	}
}
