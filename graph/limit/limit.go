// Package limit refuses a query that would cost too much, before it has cost much.
package limit

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// Install returns the executor with the limits, and with a cache of the queries that have passed them.
func Install(exec *executor.Executor, present graphql.ErrorPresenterFunc) graphql.GraphExecutor {
	g := guard{passed: &cache{queries: map[string]cached{}}, present: present}
	exec.SetQueryCache(g.passed)
	exec.SetErrorPresenter(g.presentError)
	exec.SetDefaultRulesFn(briefRules)
	exec.Use(g)
	return briefExecutor{exec}
}

type guard struct {
	passed  *cache
	present graphql.ErrorPresenterFunc
}

func (guard) ExtensionName() string                   { return "Limits" }
func (guard) Validate(graphql.ExecutableSchema) error { return nil }

// MutateOperationParameters runs before validation, whose time grows with the square of a query's size.
func (g guard) MutateOperationParameters(ctx context.Context, params *graphql.RawParams) *gqlerror.Error {
	if _, passed := g.passed.Get(ctx, params.Query); passed {
		return nil
	}
	return gqlerror.Wrap(checkSize(ctx, params.Query))
}

// MutateOperationContext runs after it, when the variables are known.
func (guard) MutateOperationContext(_ context.Context, op *graphql.OperationContext) *gqlerror.Error {
	return gqlerror.Wrap(checkNodes(op))
}
