package limit

import (
	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/keyset"
)

const maxNodes = 500_000

// checkNodes limits how many entries a query's pages could hold in total. A nested page counts once for each entry of
// the pages around it. Entries in arguments count too, because gqlgen decodes them again for each use, outside the
// memory budget.
func checkNodes(op *graphql.OperationContext) error {
	if nodes(op.Operation.SelectionSet, op.Variables) > maxNodes {
		return fault.Limit("query", "could return more than %d nodes, multiplying the sizes of its nested pages and of its arguments; "+
			"lower first or last, or pass shorter lists", maxNodes)
	}
	return nil
}

func nodes(set ast.SelectionSet, variables map[string]any) (total int) {
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.Field:
			inside := nodes(s.SelectionSet, variables)
			if size, paged := pageSize(s, variables); paged {
				inside = size + max(size, 1)*inside
			}
			total += inside
			for _, argument := range s.Arguments {
				given, _ := argument.Value.Value(variables)
				total += entries(given)
			}
		case *ast.InlineFragment:
			total += nodes(s.SelectionSet, variables)
		case *ast.FragmentSpread:
			total += nodes(s.Definition.SelectionSet, variables)
		}
		if total > maxNodes {
			return maxNodes + 1
		}
	}
	return total
}

// entries counts the elements of a value's lists and objects.
func entries(value any) (total int) {
	switch value := value.(type) {
	case []any:
		for _, entry := range value {
			total += 1 + entries(entry)
		}
	case map[string]any:
		for _, entry := range value {
			total += 1 + entries(entry)
		}
	}
	return total
}

// pageSize returns the page size that a field asks for. An out-of-range size is left for the field's resolver to
// reject.
func pageSize(f *ast.Field, variables map[string]any) (size int, paged bool) {
	if f.Definition == nil || f.Definition.Arguments.ForName("first") == nil {
		return 0, false
	}
	size = keyset.DefaultSize
	for _, name := range []string{"first", "last"} {
		argument := f.Arguments.ForName(name)
		if argument == nil {
			continue
		}
		if given, err := argument.Value.Value(variables); given != nil && err == nil {
			size, _ = graphql.UnmarshalInt(given)
		}
	}
	return min(max(size, 0), keyset.MaxSize), true
}
