package graph

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/memlimit"
	"github.com/errand/errand/internal/server/infra/request"
)

// presenter returns the error presenter, which gives every error a code. An error without a code is logged, and the
// caller sees only the request's id.
func presenter(log *slog.Logger) graphql.ErrorPresenterFunc {
	return func(ctx context.Context, err error) *gqlerror.Error {
		raw := graphql.DefaultErrorPresenter(ctx, err)
		coded, path := classify(raw, graphql.GetFieldContext(ctx).Path())
		shown := &gqlerror.Error{
			Err: coded, Message: coded.Error(), Path: path, Locations: raw.Locations, Extensions: map[string]any{"code": coded.Code},
		}
		if coded.Field != "" {
			shown.Extensions["field"] = coded.Field
		}
		if coded.RetryAfter > 0 {
			shown.Extensions["retryAfter"] = coded.RetryAfter
		}
		switch {
		case coded.Code == fault.CodeInternal:
			shown.Extensions["requestId"] = request.ID(ctx)
			log.ErrorContext(ctx, "request failed", "error", err)
		case coded.Code == fault.CodeUnavailable && ctx.Err() == nil && !errors.Is(err, memlimit.ErrBusy): // a limit is doing its job, and such errors come in floods
			log.WarnContext(ctx, "request must be repeated", "error", err)
		}
		return shown
	}
}

// classify returns an error with its code, and its path in the response. resolving is the path of the field that was
// being resolved.
func classify(raw *gqlerror.Error, resolving ast.Path) (*fault.Error, ast.Path) {
	message := text.SanitizeLine(raw.Message) // the message may quote the request
	if coded, ok := errors.AsType[*fault.Error](raw); ok && coded.Field != "" {
		return coded, raw.Path
	}
	switch code := raw.Extensions["code"]; {
	case code == errcode.ValidationFailed && len(raw.Path) > 1: // variable.NAME…
		return &fault.Error{Code: fault.CodeInvalidInput, Field: fieldName(raw.Path[1:]), Message: message}, nil
	case code == errcode.ValidationFailed || code == errcode.ParseFailed:
		return &fault.Error{Code: fault.CodeInvalidInput, Field: "query", Message: message}, nil
	case len(raw.Path) > len(resolving): // the path continues into the field's arguments
		return &fault.Error{Code: fault.CodeInvalidInput, Field: fieldName(raw.Path[len(resolving):]), Message: message}, resolving
	}
	return fault.From(raw), raw.Path
}

// fieldName formats a path within the arguments as the services do: without the leading "input".
func fieldName(path ast.Path) string {
	return strings.TrimPrefix(path.String(), "input.")
}
