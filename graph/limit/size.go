package limit

import (
	"context"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/lexer"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/ration"
)

const (
	maxFields = 1000
	maxTokens = 30_000
	maxDepth  = 100
	maxName   = 255

	// tokenCost is the bytes that a token takes once it is parsed.
	tokenCost = 256
)

// checkSize leaves a query's syntax errors to the executor.
func checkSize(ctx context.Context, query string) error {
	tokens, err := countTokens(query)
	if err = fault.First(err, ration.Spend(ctx, tokens*tokenCost)); err != nil {
		return err
	}
	document, err := parser.ParseQuery(&ast.Source{Input: query})
	if err != nil {
		return nil //nolint:nilerr // see above
	}
	c := counter{document: document, fragments: map[*ast.FragmentDefinition]size{}}
	var total size
	for _, op := range document.Operations {
		total = total.plus(c.selections(op.SelectionSet))
	}
	for _, fragment := range document.Fragments {
		if _, used := c.fragments[fragment]; !used { // validation reads it all the same
			total = total.plus(c.fragment(fragment))
		}
	}
	if total.fields > maxFields || total.spreads > maxFields {
		return fault.Limit("query", "has more than %d fields or fragments, counting each fragment where it is used; split it", maxFields)
	}
	return nil
}

// countTokens bounds the work and the recursion of the parser.
func countTokens(query string) (int, error) {
	tokens, depth := lexer.New(&ast.Source{Input: query}), 0
	for count := range maxTokens {
		token, err := tokens.ReadToken()
		if err != nil || token.Kind == lexer.EOF {
			return count, nil //nolint:nilerr // a syntax error is the executor's to report
		}
		switch token.Kind { //nolint:exhaustive // the others cost no more than their length
		case lexer.Name: // validation compares an unknown one with every name that it knows, to suggest one
			if len(token.Value) > maxName {
				return 0, fault.Limit("query", "has a name of more than %d characters; shorten it", maxName)
			}
		case lexer.BraceL, lexer.BracketL:
			if depth++; depth > maxDepth {
				return 0, fault.Limit("query", "is nested more than %d levels deep; flatten it", maxDepth)
			}
		case lexer.BraceR, lexer.BracketR:
			depth--
		}
	}
	return 0, fault.Limit("query", "has more than %d tokens; pass its data as variables", maxTokens)
}

type size struct{ fields, spreads int }

// plus stops just past the limit, so that nested fragments cannot overflow it.
func (s size) plus(other size) size {
	return size{min(s.fields+other.fields, maxFields+1), min(s.spreads+other.spreads, maxFields+1)}
}

// counter measures each fragment once, however often it is used.
type counter struct {
	document  *ast.QueryDocument
	fragments map[*ast.FragmentDefinition]size
}

func (c counter) selections(set ast.SelectionSet) (total size) {
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.Field:
			total = total.plus(size{fields: 1}).plus(c.selections(s.SelectionSet))
		case *ast.InlineFragment:
			total = total.plus(size{spreads: 1}).plus(c.selections(s.SelectionSet))
		case *ast.FragmentSpread:
			total = total.plus(size{spreads: 1}).plus(c.fragment(c.document.Fragments.ForName(s.Name)))
		}
	}
	return total
}

func (c counter) fragment(f *ast.FragmentDefinition) size {
	if _, known := c.fragments[f]; !known && f != nil {
		c.fragments[f] = size{} // ends a cycle, which validation then refuses
		c.fragments[f] = c.selections(f.SelectionSet)
	}
	return c.fragments[f]
}
