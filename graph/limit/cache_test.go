package limit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"
)

func TestTheCacheIsBoundedByMemory(t *testing.T) {
	c := &cache{queries: map[string]cached{}}
	for i := range 200 {
		query := fmt.Sprint("{ a", i, strings.Repeat(" b", 1000), "}")
		c.Add(t.Context(), query, &ast.QueryDocument{})
		_, kept := c.Get(t.Context(), query)
		require.True(t, kept)
	}
	require.InDelta(t, cacheSize/(1000*tokenCost), len(c.queries), 2)

	huge := strings.Repeat(" ", maxCachedCost) + "{ a }"
	c.Add(t.Context(), huge, &ast.QueryDocument{})
	require.NotContains(t, c.queries, huge)
}
