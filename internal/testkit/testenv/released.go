package testenv

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Recording reports whether "make record" is running the tests, to record the names that a release adds.
func Recording() bool { return os.Getenv("ERRAND_TEST_RECORD") != "" }

// OnlyGrows requires that facts equal the lines of a file. While Recording, it adds new facts to the file, but a
// missing one still fails.
func OnlyGrows(t testing.TB, path string, facts []string) {
	t.Helper()
	facts = slices.Compact(slices.Sorted(slices.Values(facts)))
	content, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, err)
	}
	released := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	require.Empty(t, without(released, facts), "these are released, and must stay as they are; add and deprecate instead")
	if Recording() {
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(facts, "\n")+"\n"), 0o600))
		return
	}
	require.Empty(t, without(facts, released), `these are new; run "make record" to keep them for good`)
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(line string) bool { return slices.Contains(some, line) })
}
