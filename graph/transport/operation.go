package transport

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/request"
	"github.com/errand/errand/internal/server/task"
)

// How long an operation may run. A mutation may have to read a file of 1 GiB.
const (
	queryTime    = 30 * time.Second
	mutationTime = task.MaxUploadTime
)

var errTooSlow = fault.New(fault.CodeUnavailable, "", "this took too long, because it asks for much or the database is slow; try again, or ask for less")

// operation is a request that has been validated.
type operation struct {
	h      *Handler
	parsed *graphql.OperationContext
	began  time.Time
	// field is the first root field. Unlike the operation's name, the client cannot choose it freely.
	field string
}

// prepare validates a request.
func (h *Handler) prepare(ctx context.Context, params *graphql.RawParams) (*operation, gqlerror.List) {
	op := &operation{h: h, began: time.Now()}
	refusals := op.validate(ctx, params)
	if len(refusals) > 0 {
		op.observe(ctx, refusals)
	}
	return op, refusals
}

func (op *operation) validate(ctx context.Context, params *graphql.RawParams) (refusals gqlerror.List) {
	if err := op.h.persisted.resolve(ctx, params); err != nil {
		op.parsed = &graphql.OperationContext{}
		return op.h.refusal(ctx, err)
	}
	op.parsed, refusals = op.h.config.Executor.CreateOperationContext(graphql.StartOperationTrace(ctx), params)
	if op.parsed.Doc != nil && op.parsed.Operation == nil {
		return op.h.refusal(ctx, fault.Invalid("operationName", "must be the name of one of the query's operations"))
	}
	if len(refusals) > 0 {
		for i, err := range refusals {
			refusals[i] = op.h.config.Present(ctx, err)
		}
		return refusals
	}
	root := map[ast.Operation]string{ast.Query: "Query", ast.Mutation: "Mutation", ast.Subscription: "Subscription"}[op.parsed.Operation.Operation]
	fields := graphql.CollectFields(op.parsed, op.parsed.Operation.SelectionSet, []string{root})
	if op.is(ast.Subscription) && len(fields) != 1 { // validation misses extra fields behind aliases and @skip
		return op.h.refusal(ctx, fault.Invalid("query", "a subscription must select exactly one field; send one for each"))
	}
	if len(fields) > 0 {
		op.field = root + "." + fields[0].Name
	}
	return nil
}

func (h *Handler) refusal(ctx context.Context, err error) gqlerror.List {
	return gqlerror.List{h.config.Present(ctx, err)}
}

func (op *operation) is(kind ast.Operation) bool { return op.parsed.Operation.Operation == kind }

// isMutation reports whether a request names a mutation, valid or not.
func (op *operation) isMutation(params *graphql.RawParams, refusals gqlerror.List) bool {
	named := op.parsed.Operation
	if named == nil && fault.Is(refusals[0], fault.CodeInvalidInput) { // so the query is within the limits, and safe to parse
		if document, err := parser.ParseQuery(&ast.Source{Input: params.Query}); err == nil {
			named = document.Operations.ForName(params.OperationName)
		}
	}
	return named != nil && named.Operation == ast.Mutation
}

// runOnce runs a query or a mutation. It returns nil if ctx has ended.
func (op *operation) runOnce(ctx context.Context) *result {
	r := op.execute(ctx)
	if r != nil {
		op.observe(ctx, r.Errors)
	}
	return r
}

// execute produces one result, or returns nil if there is none.
func (op *operation) execute(ctx context.Context) (r *result) {
	defer func() {
		if cause := recover(); cause != nil {
			r = &result{Errors: op.h.refusal(ctx, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))}
		}
	}()
	allowed := queryTime
	if op.is(ast.Mutation) {
		allowed = mutationTime
	}
	timed, cancel := context.WithTimeoutCause(ctx, allowed, errTooSlow)
	defer cancel()
	responses, running := op.h.config.Executor.DispatchOperation(timed, op.parsed)
	switch response := responses(running); {
	case response != nil:
		return &result{Errors: response.Errors, Data: response.Data}
	case timed.Err() != nil && ctx.Err() == nil:
		return &result{Errors: op.h.refusal(ctx, errTooSlow)}
	}
	return nil
}

func (op *operation) observe(ctx context.Context, errs gqlerror.List) {
	var code fault.Code
	if len(errs) > 0 {
		code = fault.From(errs[0]).Code
	}
	op.h.config.Observer.Operation(op.field, code, time.Since(op.began))
	request.Note(ctx, "operation", op.field)
	request.Note(ctx, "code", string(code))
}
