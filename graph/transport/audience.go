package transport

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/internal/server/auth"
)

// audience identifies a group of subscribers who get the same result for every event.
type audience [sha256.Size]byte

// audience returns a subscription's audience, and the caller to resolve its events as. Unless the subscription selects
// a personal field, that caller has the subscriber's rights but not their identity, so no result can depend on who they
// are.
func (op *operation) audience(ctx context.Context) (audience, auth.Caller) {
	reads := dependencies{op: op, variables: map[string]any{}}
	reads.selections(op.parsed.Operation.SelectionSet)
	caller, _ := auth.From(ctx) // opening the source has already checked the caller
	if !reads.personal {
		caller = caller.Rights()
	}
	return sha256.Sum256(encode([]any{caller, BaseURL(ctx), op.parsed.RawQuery, op.parsed.Operation.Name, reads.variables})), caller
}

// dependencies collects what a subscription's results depend on, besides its query text.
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
			if s.ObjectDefinition.Name != "Subscription" { // a root field's arguments, such as a cursor, only select the events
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
