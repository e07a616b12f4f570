package diffs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/patchlines"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
)

// FuzzPatch reads any text as a patch and as a line's place, and requires that none of it can control a terminal.
func FuzzPatch(f *testing.F) {
	f.Add("diff --git a/a b/a\n--- \"a/\\303\"\n+++ b/a\t\n@@ -1,2 +1,2 @@\n one\n-two\r\n+\x1b[2J\n\\ No newline at end of file\n")
	f.Add("a.go#L12-L14")
	f.Fuzz(func(t *testing.T, patch string) {
		for _, file := range splitPatch(patch) {
			_, _ = file.path()
		}
		lines := patchlines.Parse(patch)
		require.LessOrEqual(t, len(lines), strings.Count(patch, "\n"))
		require.Len(t, patchlines.Blame(lines, [][]patchlines.Line{lines}), len(lines))
		if _, line, err := lookup.ParsePlace(patch); err == nil {
			require.GreaterOrEqual(t, line, 0)
		}
		require.NotContains(t, term.Escape(patch)+term.ShowControls(patch), "\x1b")
	})
}
