package transport

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/internal/server/auth"
)

// audience names the subscribers who get the same result for any event.
type audience [sha256.Size]byte

// audience returns a subscription's, and the caller as whom its events must be resolved. Unless it selects
// a personal field, that caller has the subscriber's rights and not their name, so no result can depend on who they are.
func (op *operation) audience(ctx context.Context) (audience, auth.Caller) {
	reads := dependencies{op: op, variables: map[string]any{}}
	reads.selections(op.parsed.Operation.SelectionSet)
	caller, _ := auth.From(ctx) // the source has been opened
	if !reads.personal {
		caller = caller.Rights()
	}
	return sha256.Sum256(encode([]any{caller, BaseURL(ctx), op.parsed.RawQuery, op.parsed.Operation.Name, reads.variables})), caller
}

// dependencies are what a subscription's results depend on, besides its text.
type dependencies struct {
	op        *operation
	variables map[string]any
	personal  bool
}

func (d *dependencies) selections(set ast.SelectionSet) {
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.Field:
			d.personal = d.personal || slices.Contains(d.op.h.config.PersonalFields, s.Name)
			if s.ObjectDefinition.Name != "Subscription" { // whose arguments, such as a cursor, only pick the events
				d.arguments(s.Arguments)
			}
			d.directives(s.Directives)
			d.selections(s.SelectionSet)
		case *ast.InlineFragment:
			d.directives(s.Directives)
			d.selections(s.SelectionSet)
		case *ast.FragmentSpread:
			d.directives(s.Directives)
			d.selections(s.Definition.SelectionSet)
		}
	}
}

func (d *dependencies) directives(list ast.DirectiveList) {
	for _, directive := range list {
		d.arguments(directive.Arguments)
	}
}

func (d *dependencies) arguments(list ast.ArgumentList) {
	for _, argument := range list {
		d.value(argument.Value)
	}
}

func (d *dependencies) value(v *ast.Value) {
	if given, ok := d.op.parsed.Variables[v.Raw]; ok && v.Kind == ast.Variable {
		d.variables[v.Raw] = given
	}
	for _, child := range v.Children {
		d.value(child.Value)
	}
}
