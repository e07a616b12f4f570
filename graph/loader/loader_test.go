package loader

import (
	"context"
	"testing"

	"github.com/99designs/gqlgen/graphql"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/internal/base/id"
)

func TestAFetchThatPanicsFailsEverySibling(t *testing.T) {
	siblings := []id.ID{"first", "second"}
	list := graphql.WithFieldContext(NewResponse(t.Context()), &graphql.FieldContext{
		Field: graphql.CollectedField{Field: &ast.Field{}}, Result: siblings,
	})
	field := graphql.CollectedField{Field: &ast.Field{Definition: &ast.FieldDefinition{Type: ast.NamedType("String", nil)}}}
	load := func(parent id.ID) error {
		_, err := Load(graphql.WithFieldContext(list, &graphql.FieldContext{Field: field}), parent, func(key id.ID) id.ID { return key },
			func(context.Context, []id.ID) (map[id.ID]string, error) { panic("broken") })
		return err
	}
	require.Panics(t, func() { _ = load(siblings[0]) })
	require.ErrorIs(t, load(siblings[1]), errPanicked)
}
