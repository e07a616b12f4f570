package graph

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/errand/errand/internal/fault"
)

// strictVariables refuses two things that gqlparser lets through: an enum
// value in another letter case, which no rule would match, and a number for a string.
type strictVariables struct{}

func (strictVariables) ExtensionName() string                   { return "StrictVariables" }
func (strictVariables) Validate(graphql.ExecutableSchema) error { return nil }

func (strictVariables) MutateOperationContext(_ context.Context, op *graphql.OperationContext) *gqlerror.Error {
	for _, v := range op.Operation.VariableDefinitions {
		if err := checkValue(ast.Path{ast.PathName(v.Variable)}, schema().Types[v.Type.Name()], op.Variables[v.Variable]); err != nil {
			return gqlerror.Wrap(err)
		}
	}
	return nil
}

func checkValue(path ast.Path, of *ast.Definition, value any) error {
	if value == nil || of.Kind == ast.Scalar && of.Name != "String" {
		return nil
	}
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			if err := checkValue(append(slices.Clip(path), ast.PathIndex(i)), of, element); err != nil {
				return err
			}
		}
	case []string: // a single value, coerced to a list
		return checkValue(path, of, value[0])
	case []map[string]any:
		return checkValue(path, of, value[0])
	case map[string]any:
		for _, f := range of.Fields {
			if err := checkValue(append(slices.Clip(path), ast.PathName(f.Name)), schema().Types[f.Type.Name()], value[f.Name]); err != nil {
				return err
			}
		}
	case json.Number:
		return fault.Invalid(fieldName(path), "must be a string; put it in quotes")
	case string:
		if of.Kind == ast.Enum && of.EnumValues.ForName(value) == nil {
			return fault.Invalid(fieldName(path), "%q is not a %s; write %s", value, of.Name, strings.ToUpper(value))
		}
	}
	return nil
}
