package graph

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/errand/errand/internal/base/fault"
)

// strictVariables rejects variables that gqlparser accepts but the specification does not: an enum value in the wrong
// letter case, a number for a string and the reverse, an Int beyond 32 bits, and null where a value is required.
type strictVariables struct{}

func (strictVariables) ExtensionName() string                   { return "StrictVariables" }
func (strictVariables) Validate(graphql.ExecutableSchema) error { return nil }

func (strictVariables) MutateOperationContext(_ context.Context, op *graphql.OperationContext) *gqlerror.Error {
	for _, v := range op.Operation.VariableDefinitions {
		value, given := op.Variables[v.Variable]
		if !given {
			continue
		}
		value, err := checkValue(ast.Path{ast.PathName(v.Variable)}, v.Type, value)
		if err != nil {
			return gqlerror.Wrap(err)
		}
		op.Variables[v.Variable] = value
	}
	return gqlerror.Wrap(argumentCheck{op.Variables}.selections(op.Operation.SelectionSet))
}

// checkValue checks a value against its type, and returns it with each list as a []any, the only list type that gqlgen
// always accepts. It does not descend into a scalar, whose depth the client controls.
func checkValue(path ast.Path, t *ast.Type, value any) (_ any, err error) {
	of := schema().Types[t.Name()]
	if list := reflect.ValueOf(value); t.Elem != nil && list.Kind() == reflect.Slice {
		elements := make([]any, list.Len())
		for i := 0; i < len(elements) && err == nil; i++ {
			elements[i], err = checkValue(append(slices.Clip(path), ast.PathIndex(i)), t.Elem, list.Index(i).Interface())
		}
		return elements, err
	}
	if object, ok := value.(map[string]any); ok {
		for _, f := range of.Fields {
			if object[f.Name] != nil && err == nil {
				object[f.Name], err = checkValue(append(slices.Clip(path), ast.PathName(f.Name)), f.Type, object[f.Name])
			}
		}
		return object, err
	}
	return value, checkLeaf(path, of, value)
}

func checkLeaf(path ast.Path, of *ast.Definition, value any) error {
	text, quoted := value.(string)
	_, number := value.(json.Number)
	switch {
	case value == nil:
	case of.Kind == ast.Enum && of.EnumValues.ForName(text) == nil:
		return fault.Invalid(fieldName(path), "%q is not a %s; write %s", text, of.Name, strings.ToUpper(text))
	case of.Name == "String" && number:
		return fault.Invalid(fieldName(path), "must be a string; put it in quotes")
	case of.OneOf("Int", "Long", "Float") && quoted:
		return fault.Invalid(fieldName(path), "must be a number; leave out the quotes")
	case of.Name == "Int":
		if _, err := strconv.ParseInt(fmt.Sprint(value), 10, 32); err != nil {
			return fault.Invalid(fieldName(path), "must be a whole number that fits in 32 bits")
		}
	}
	return nil
}

// argumentCheck checks the argument values that are written in an operation.
type argumentCheck struct{ variables map[string]any }

func (c argumentCheck) selections(set ast.SelectionSet) (err error) {
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.Field:
			err = fault.First(err, c.arguments(s.Arguments, s.Directives), c.selections(s.SelectionSet))
		case *ast.InlineFragment:
			err = fault.First(err, c.arguments(nil, s.Directives), c.selections(s.SelectionSet))
		case *ast.FragmentSpread:
			err = fault.First(err, c.arguments(nil, s.Directives), c.selections(s.Definition.SelectionSet))
		}
	}
	return err
}

func (c argumentCheck) arguments(arguments ast.ArgumentList, directives ast.DirectiveList) (err error) {
	for _, argument := range arguments {
		err = fault.First(err, c.value(argument.Value))
	}
	for _, directive := range directives {
		err = fault.First(err, c.arguments(directive.Arguments, nil))
	}
	return err
}

func (c argumentCheck) value(v *ast.Value) (err error) {
	// An optional variable may be used for a required argument that has a default. gqlgen would read its null as 0,
	// false or "".
	if v.Kind == ast.Variable && v.ExpectedType != nil && v.ExpectedType.NonNull {
		if value, given := c.variables[v.Raw]; given && value == nil {
			return fault.Invalid(v.Raw, "cannot be null where it is used; give it a value, or leave it out for the default")
		}
	}
	if v.Kind == ast.IntValue || v.Kind == ast.FloatValue {
		if _, err := v.Value(nil); err != nil { // validation skips the numbers in custom scalars, and gqlgen would panic on them
			return fault.Invalid("query", "the number %.40s is too large to write here; pass it as a variable", v.Raw)
		}
	}
	if v.Kind == ast.IntValue && v.Definition != nil && v.Definition.Name == "Int" {
		if _, err := strconv.ParseInt(v.Raw, 10, 32); err != nil {
			return fault.Invalid("query", "the number %s is not an Int; write one that fits in 32 bits", v.Raw)
		}
	}
	for _, child := range v.Children {
		err = fault.First(err, c.value(child.Value))
	}
	return err
}
