package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
)

func TestAFileNameIsSafeToSaveUnder(t *testing.T) {
	for given, want := range map[string]string{
		`..\..\notes.txt`:                "notes.txt",
		"..":                             "file",
		"a\u202eb.txt":                   "a_b.txt",
		strings.Repeat("a", 300) + ".md": strings.Repeat("a", 252) + ".md",
	} {
		require.Equal(t, want, engine.SafeFileName(given))
	}
}
