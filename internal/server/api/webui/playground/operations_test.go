package playground_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

func TestExamplesAndThePagesOwnOperationsFitTheSchema(t *testing.T) {
	schema, err := gqlparser.LoadSchema(&ast.Source{Name: "schema.graphqls", Input: read(t, "../../../../../schema.graphqls")})
	require.NoError(t, err)

	for _, folder := range []string{"examples", "src"} {
		names, err := filepath.Glob(filepath.Join("../../../../../web/playground", folder, "*.graphql"))
		require.NoError(t, err)
		require.NotEmpty(t, names, folder)

		for _, name := range names {
			_, errs := gqlparser.LoadQueryWithRules(schema, read(t, name), nil)
			assert.Empty(t, errs, name)
		}
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}
