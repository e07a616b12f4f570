//go:build linux

package breaks_test

import (
	"go/parser"
	"go/token"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/e2e/chaos/breaks"
)

func TestEachBreakStillApplies(t *testing.T) {
	for _, b := range breaks.All {
		path, broken, err := b.Apply(t.Context())
		require.NoError(t, err)
		_, err = parser.ParseFile(token.NewFileSet(), path, broken, 0)
		require.NoError(t, err, b.Name)
	}
}

func TestABreakThatNoLongerAppliesIsRefused(t *testing.T) {
	b := breaks.All[0]
	b.Old = "text that the file does not have"
	_, _, err := b.Apply(t.Context())
	require.ErrorContains(t, err, "0 times")
}
