package limit

import (
	"context"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/lexer"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/memlimit"
)

const (
	maxTokens = 30_000
	maxDepth  = 100
	maxName   = 255

	// tokenCost is the bytes that a token occupies once it is parsed.
	tokenCost = 256
)

var errTooDeep = fault.Limit("query", "is nested more than %d levels deep; flatten it", maxDepth)

// checkSize limits a query's size and shape. It leaves syntax errors for the executor to report.
func checkSize(ctx context.Context, query string) error {
	tokens, err := countTokens(query)
	if err = fault.First(err, memlimit.Spend(ctx, tokens*tokenCost)); err != nil {
		return err
	}
	document, err := parser.ParseQuery(&ast.Source{Input: query})
	if err != nil {
		return nil //nolint:nilerr // see above
	}
	return checkShape(document)
}

// countTokens counts a query's tokens, and applies the limits that bound the parser's work and recursion.
func countTokens(query string) (int, error) {
	tokens, depth := lexer.New(&ast.Source{Input: query}), 0
	for count := range maxTokens {
		token, err := tokens.ReadToken()
		if err != nil || token.Kind == lexer.EOF {
			return count, nil //nolint:nilerr // a syntax error is the executor's to report
		}
		switch token.Kind { //nolint:exhaustive // the others cost no more than their length
		case lexer.Name: // validation compares an unknown name with every known one, to suggest a correction
			if len(token.Value) > maxName {
				return 0, fault.Limit("query", "has a name of more than %d characters; shorten it", maxName)
			}
		case lexer.BraceL, lexer.BracketL:
			if depth++; depth > maxDepth {
				return 0, errTooDeep
			}
		case lexer.BraceR, lexer.BracketR:
			depth--
		}
	}
	return 0, fault.Limit("query", "has more than %d tokens; pass its data as variables", maxTokens)
}
