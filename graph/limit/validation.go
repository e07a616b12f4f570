package limit

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/validator/core"
	"github.com/vektah/gqlparser/v2/validator/rules"
)

// Validation stops at this many errors, or bytes of error text. A short query can produce a million errors, and each
// error may quote most of a long query.
const (
	maxValidationErrors    = 20
	maxValidationErrorText = 64 << 10
)

// tooManyErrors is the value that the rules panic with to stop validation. The validator offers no other way to stop.
type tooManyErrors gqlerror.List

// cappedRules returns the specification's rules for one validation, with a cap on their errors. They must be run by a
// cappedExecutor, which recovers their panic.
func cappedRules() *rules.Rules {
	var (
		found gqlerror.List
		text  int
	)
	capped := rules.NewRules()
	for name, rule := range rules.NewDefaultRules().GetInner() {
		capped.AddRule(name, func(events *core.Events, report core.AddErrFunc) {
			rule(events, func(options ...core.ErrorOption) {
				report(append(options, func(err *gqlerror.Error) {
					errcode.Set(err, errcode.ValidationFailed)
					if found, text = append(found, err), text+len(err.Message); len(found) == maxValidationErrors || text > maxValidationErrorText {
						panic(tooManyErrors(found))
					}
				})...)
			})
		})
	}
	return capped
}

type cappedExecutor struct{ graphql.GraphExecutor }

func (e cappedExecutor) CreateOperationContext(ctx context.Context, params *graphql.RawParams) (op *graphql.OperationContext, refusals gqlerror.List) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case tooManyErrors:
			op, refusals = &graphql.OperationContext{}, gqlerror.List(cause)
		default:
			panic(cause)
		}
	}()
	return e.GraphExecutor.CreateOperationContext(ctx, params)
}
