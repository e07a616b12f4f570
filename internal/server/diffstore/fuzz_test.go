package diffstore

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzExcludes requires that a pattern excludes nothing once it is negated again.
func FuzzExcludes(f *testing.F) {
	f.Add("**/a/*.go", "x/a/b.go")
	f.Add(`/[!a-c]\ ?/`, "d e/f")
	f.Fuzz(func(t *testing.T, pattern, path string) {
		_, _ = ParsePath(path)
		if parsed, err := parseExcludes([]string{pattern, "!" + pattern}); err == nil && !strings.HasPrefix(pattern, "!") {
			require.False(t, parsed.match(path))
		}
	})
}
