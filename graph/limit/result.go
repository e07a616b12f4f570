package limit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/memlimit"
)

const (
	// maxResolvers is how many resolvers run at once for one result, so that no query uses the whole database pool.
	maxResolvers = 4
	// maxErrors is the number of errors at which a result is aborted. gqlgen's time is quadratic in their number.
	maxErrors = 1000

	// fieldCost is the bytes that gqlgen holds per field until the result is written. growth is the bytes that its
	// buffer uses per byte of output.
	fieldCost = 250
	growth    = 2
)

// result is the state of one response, or of one event of a subscription.
type result struct {
	resolvers chan struct{}
	errors    atomic.Int32
	abort     context.CancelCauseFunc
}

type resultKey struct{}

// InterceptResponse replaces the errors of a result that was aborted or timed out with that one reason.
func (g guard) InterceptResponse(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	response := next(context.WithValue(running, resultKey{}, &result{resolvers: make(chan struct{}, maxResolvers), abort: abort}))
	reason, coded := errors.AsType[*fault.Error](context.Cause(running))
	if !coded || response != nil && len(response.Errors) == 0 {
		return response
	}
	response = &graphql.Response{Data: json.RawMessage("null")}
	switch graphql.GetOperationContext(ctx).Operation.Operation {
	case ast.Subscription:
		response.Data = nil // this ends the subscription, or its client would skip an event that it never received
	case ast.Mutation:
		reason = &fault.Error{Code: reason.Code, Field: reason.Field, Message: fmt.Sprintf("%s (the change itself may have been made)", reason.Message)}
	case ast.Query:
	}
	response.Errors = gqlerror.List{g.present(ctx, reason)}
	return response
}

// InterceptField charges each value to the memory budget before gqlgen descends into it.
func (guard) InterceptField(ctx context.Context, next graphql.Resolver) (any, error) {
	r, _ := ctx.Value(resultKey{}).(*result)
	if r == nil {
		return next(ctx) // the start of a subscription
	}
	field := graphql.GetFieldContext(ctx)
	if field.IsResolver {
		r.resolvers <- struct{}{}
		defer func() { <-r.resolvers }()
	}
	value, err := next(ctx)
	if refusal := memlimit.Spend(ctx, costOf(value, field.Field.Selections)); refusal != nil {
		r.abort(refusal)
		return nil, refusal
	}
	return value, err
}

func (g guard) presentError(ctx context.Context, err error) *gqlerror.Error {
	shown := g.present(ctx, err)
	if r, _ := ctx.Value(resultKey{}).(*result); r != nil && r.errors.Add(1) > maxErrors {
		r.abort(shown.Err)
	}
	return shown
}

// costOf returns the bytes that a scalar needs in a result. For objects, it returns the overhead of their fields,
// without the fields' values.
func costOf(value any, selections ast.SelectionSet) int {
	switch value := value.(type) {
	case string:
		return growth * quotedLength(value)
	case *string:
		if value != nil {
			return growth * quotedLength(*value)
		}
	case text.JSON:
		return growth * len(value)
	}
	v := reflect.ValueOf(value)
	switch {
	case v.Kind() == reflect.Slice && len(selections) == 0:
		cost := 0
		for i := range v.Len() {
			cost += fieldCost + costOf(v.Index(i).Interface(), nil)
		}
		return cost
	case v.Kind() == reflect.Slice:
		return v.Len() * (fieldCost + costOfFields(selections))
	case v.Kind() == reflect.Pointer && v.IsNil():
		return 0
	}
	return costOfFields(selections)
}

// costOfFields counts every fragment, whether or not it applies.
func costOfFields(selections ast.SelectionSet) (cost int) {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			cost += fieldCost + growth*len(s.Alias)
		case *ast.InlineFragment:
			cost += costOfFields(s.SelectionSet)
		case *ast.FragmentSpread:
			cost += costOfFields(s.Definition.SelectionSet)
		}
	}
	return cost
}

func quotedLength(s string) int {
	length := len(s)
	for i := range len(s) {
		switch b := s[i]; {
		case b == '"' || b == '\\' || b == '\n' || b == '\r' || b == '\t':
			length++
		case b < ' ':
			length += len(`\u0000`) - 1
		}
	}
	return length
}
