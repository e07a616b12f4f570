// Package limit refuses a query that would cost too much, before it has cost much.
package limit

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

const (
	cachedQueries   = 500
	maxCachedLength = 16 << 10
)

// Install adds the limits to an executor, with a cache of the queries that have passed them.
func Install(exec *executor.Executor) {
	g := guard{cache: lru.New[*ast.QueryDocument](cachedQueries)}
	exec.SetQueryCache(g)
	exec.Use(g)
}

type guard struct {
	cache *lru.LRU[*ast.QueryDocument]
}

func (guard) ExtensionName() string                   { return "Limits" }
func (guard) Validate(graphql.ExecutableSchema) error { return nil }

func (g guard) Get(ctx context.Context, query string) (*ast.QueryDocument, bool) {
	return g.cache.Get(ctx, query)
}

func (g guard) Add(ctx context.Context, query string, document *ast.QueryDocument) {
	if len(query) <= maxCachedLength {
		g.cache.Add(ctx, query, document)
	}
}

// MutateOperationParameters runs before validation, whose time grows with the square of a query's size.
func (g guard) MutateOperationParameters(ctx context.Context, params *graphql.RawParams) *gqlerror.Error {
	if _, passed := g.Get(ctx, params.Query); passed {
		return nil
	}
	return gqlerror.Wrap(checkSize(params.Query))
}

// MutateOperationContext runs after it, when the variables are known.
func (guard) MutateOperationContext(_ context.Context, op *graphql.OperationContext) *gqlerror.Error {
	return gqlerror.Wrap(checkNodes(op))
}
