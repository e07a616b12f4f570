// Package limit rejects GraphQL queries that are too expensive, before much has been spent on them.
package limit

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// Install adds the limits to an executor, with a cache of the queries that have passed them.
func Install(exec *executor.Executor, present graphql.ErrorPresenterFunc) graphql.GraphExecutor {
	g := guard{passed: &cache{queries: map[string]cached{}}, present: present}
	exec.SetQueryCache(g.passed)
	exec.SetErrorPresenter(g.presentError)
	exec.SetDefaultRulesFn(cappedRules)
	exec.Use(g)
	return cappedExecutor{exec}
}

type guard struct {
	passed  *cache
	present graphql.ErrorPresenterFunc
}

func (guard) ExtensionName() string                   { return "Limits" }
func (guard) Validate(graphql.ExecutableSchema) error { return nil }

// MutateOperationParameters applies the limits that must come before validation, whose time is quadratic in a query's
// size.
func (g guard) MutateOperationParameters(ctx context.Context, params *graphql.RawParams) *gqlerror.Error {
	if _, passed := g.passed.Get(ctx, params.Query); passed {
		return nil
	}
	return gqlerror.Wrap(checkSize(ctx, params.Query))
}

// MutateOperationContext applies the limits that need the variables. It runs after validation.
func (guard) MutateOperationContext(_ context.Context, op *graphql.OperationContext) *gqlerror.Error {
	return gqlerror.Wrap(checkNodes(op))
}
