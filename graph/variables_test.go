package graph

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"
)

// gqlparser accepts any value for a custom scalar. Building a path for each of its levels would take quadratic time.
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
