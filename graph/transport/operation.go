package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/fault"
)

// errResume ends a stream without a verdict. Its connection is closed, and the client goes on from its last cursor.
var errResume = errors.New("connect again, and resume by cursor")

// result is a response as it is sent. Unlike gqlgen's, it has no data when the request was refused.
type result struct {
	Errors gqlerror.List   `json:"errors,omitempty"`
	Data   json.RawMessage `json:"data,omitempty"`
}

// operation is a request that has been validated.
type operation struct {
	h      *Handler
	parsed *graphql.OperationContext

	ctx       context.Context
	responses graphql.ResponseHandler
	failure   error // written before the subscription's channel is closed
}

type operationKey struct{}

// FailSubscription gives the reason why a subscription's channel is about to be closed.
func FailSubscription(ctx context.Context, err error) {
	if op, ok := ctx.Value(operationKey{}).(*operation); ok {
		op.failure = err
	}
}

// prepare validates a request.
func (h *Handler) prepare(ctx context.Context, params *graphql.RawParams) (*operation, gqlerror.List) {
	parsed, refusals := h.config.Executor.CreateOperationContext(graphql.StartOperationTrace(ctx), params)
	op := &operation{h: h, parsed: parsed}
	switch {
	case parsed.Doc != nil && parsed.Operation == nil:
		return op, h.refusal(ctx, fault.Invalid("operationName", "must be the name of one of the query's operations"))
	case len(refusals) == 0 && op.is(ast.Subscription) && op.rootFields() != 1: // validation overlooks aliases and @skip
		return op, h.refusal(ctx, fault.Invalid("query", "a subscription must select exactly one field; send one for each"))
	}
	const enough = 20
	refusals = refusals[:min(len(refusals), enough)]
	for i, err := range refusals {
		refusals[i] = h.config.Present(ctx, err)
	}
	return op, refusals
}

func (h *Handler) refusal(ctx context.Context, err error) gqlerror.List {
	return gqlerror.List{h.config.Present(ctx, err)}
}

func (op *operation) is(kind ast.Operation) bool { return op.parsed.Operation.Operation == kind }

func (op *operation) rootFields() int {
	return len(graphql.CollectFields(op.parsed, op.parsed.Operation.SelectionSet, []string{"Subscription"}))
}

// start begins the operation. Once it returns, a subscription misses nothing.
func (op *operation) start(ctx context.Context) {
	op.responses, op.ctx = op.h.config.Executor.DispatchOperation(context.WithValue(ctx, operationKey{}, op), op.parsed)
}

// next returns the next result, or nil when there are no more.
func (op *operation) next() (r *result) {
	defer func() {
		if cause := recover(); cause != nil {
			r = &result{Errors: op.h.refusal(op.ctx, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))}
		}
	}()
	if response := op.responses(op.ctx); response != nil {
		return &result{Errors: response.Errors, Data: response.Data}
	}
	return nil
}

// stream sends each result. It returns the errors that ended the operation, if
// any did, or else the reason why its connection cannot go on, if there is one.
func (op *operation) stream(send func(*result) error) (gqlerror.List, error) {
	for {
		r := op.next()
		switch cause := context.Cause(op.ctx); {
		case errors.Is(cause, auth.ErrRefused):
			return op.h.refusal(op.ctx, cause), nil
		case cause != nil:
			return nil, errResume
		case r == nil && op.failure != nil:
			r = &result{Errors: op.h.refusal(op.ctx, op.failure)}
		case r == nil:
			return nil, nil
		}
		// An event with holes in it is held back, or its cursor would carry the client past it.
		if op.is(ast.Subscription) && slices.ContainsFunc(r.Errors, unavailable) {
			return nil, errResume
		}
		if r.Data == nil {
			return r.Errors, nil
		}
		if err := send(r); err != nil {
			return nil, err
		}
	}
}

func unavailable(err *gqlerror.Error) bool { return fault.Is(err, fault.CodeUnavailable) }

// decode reads one JSON value, and keeps the digits of its numbers.
func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("more follows the first value")
	}
	return nil
}

// decodeRequest reads the JSON form of a request.
func decodeRequest(data []byte) (*graphql.RawParams, error) {
	params := &graphql.RawParams{}
	err := decode(data, params)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, fault.Invalid(wrong.Field, `cannot be a JSON %s; a request is {"query": "…", "variables": {…}}`, wrong.Value)
	}
	if err != nil {
		return nil, fault.Invalid("body", `is not one JSON object; a request is {"query": "…", "variables": {…}}`)
	}
	return params, requireQuery(params)
}

func requireQuery(params *graphql.RawParams) error {
	if params.Query == "" {
		return fault.Invalid("query", "is missing; /playground has examples")
	}
	return nil
}

// encode returns v as one line of JSON.
func encode(v any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(line.Bytes(), []byte("\n")), err
}
