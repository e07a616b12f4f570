package limit

import (
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/internal/base/fault"
)

const (
	maxFields = 1000
	// maxPairs allows one field to be repeated 200 times. Validation compares every pair of merged fields, and keeps
	// every conflict.
	maxPairs = 20_000
)

// shape measures a query as validation will walk it, with each fragment expanded wherever it is used.
type shape struct {
	document *ast.QueryDocument
	// used holds the fragments seen so far, and open those that the walk is currently inside.
	used, open map[*ast.FragmentDefinition]bool

	fields, spreads, pairs, values int
}

// responseField is one key in the response, into which several fields of the query may be merged.
type responseField struct {
	fields int
	inside responseFields
}

type responseFields map[string]*responseField

func checkShape(document *ast.QueryDocument) error {
	s := &shape{document: document, used: map[*ast.FragmentDefinition]bool{}, open: map[*ast.FragmentDefinition]bool{}}
	for _, op := range document.Operations {
		if err := s.selections(op.SelectionSet, responseFields{}); err != nil {
			return err
		}
	}
	for _, f := range document.Fragments {
		if s.used[f] {
			continue
		}
		if err := s.fragment(f, responseFields{}); err != nil { // validation also walks unused fragments
			return err
		}
	}
	return nil
}

// selections measures a selection set. It stops at the first limit exceeded, so fragments that expand exponentially
// cost no more than others.
func (s *shape) selections(set ast.SelectionSet, at responseFields) (err error) {
	repeats := map[[2]string]int{}
	for _, selection := range set {
		switch selection := selection.(type) {
		case *ast.Field:
			if len(selection.Arguments)+len(selection.SelectionSet) == 0 { // a field without arguments or selections cannot conflict with its own repeats
				s.pairs -= repeats[[2]string{selection.Alias, selection.Name}]
				repeats[[2]string{selection.Alias, selection.Name}]++
			}
			err = s.field(selection, at)
		case *ast.InlineFragment:
			s.spreads++
			s.countValues(nil, selection.Directives)
			err = s.selections(selection.SelectionSet, at)
		case *ast.FragmentSpread:
			s.spreads++
			s.countValues(nil, selection.Directives)
			err = s.fragment(s.document.Fragments.ForName(selection.Name), at)
		}
		if err = fault.First(err, s.check()); err != nil {
			return err
		}
	}
	return nil
}

func (s *shape) field(f *ast.Field, at responseFields) error {
	if at[f.Alias] == nil {
		at[f.Alias] = &responseField{inside: responseFields{}}
	}
	merged := at[f.Alias]
	s.fields++
	s.pairs += merged.fields
	merged.fields++
	s.countValues(f.Arguments, f.Directives)
	return s.selections(f.SelectionSet, merged.inside)
}

func (s *shape) fragment(f *ast.FragmentDefinition, at responseFields) error {
	if f == nil || s.open[f] {
		return nil // validation rejects both cases
	}
	s.used[f], s.open[f] = true, true
	defer delete(s.open, f)
	if len(s.open) > maxDepth {
		return errTooDeep
	}
	s.countValues(nil, f.Directives)
	return s.selections(f.SelectionSet, at)
}

func (s *shape) countValues(arguments ast.ArgumentList, directives ast.DirectiveList) {
	for _, argument := range arguments {
		s.countValue(argument.Value)
	}
	for _, directive := range directives {
		s.values++
		s.countValues(directive.Arguments, nil)
	}
}

func (s *shape) countValue(v *ast.Value) {
	s.values++
	for _, child := range v.Children {
		s.countValue(child.Value)
	}
}

func (s *shape) check() error {
	switch {
	case s.fields > maxFields || s.spreads > maxFields:
		return fault.Limit("query", "has more than %d fields or fragments, counting each fragment where it is used; split it", maxFields)
	case s.pairs > maxPairs:
		return fault.Limit("query", "selects the same fields hundreds of times over; select each once")
	case s.values > maxTokens:
		return fault.Limit("query", "has more than %d values, counting each fragment where it is used; pass its data as variables", maxTokens)
	}
	return nil
}
