package graph

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"
)

// gqlparser lets any value stand for a custom scalar. A path for each of its levels would cost the square of their number.
func TestCheckingAVariableDoesNotLookInsideAScalar(t *testing.T) {
	var value any
	for range 10_000 {
		value = []any{value}
	}
	for _, scalar := range []string{"JSON", "Cursor"} {
		allocations := testing.AllocsPerRun(1, func() {
			_, err := checkValue(ast.Path{ast.PathName("v")}, ast.NamedType(scalar, nil), value)
			require.NoError(t, err)
		})
		require.Less(t, allocations, 1000.0, scalar)
	}
}
