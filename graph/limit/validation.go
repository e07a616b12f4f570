package limit

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/validator/core"
	"github.com/vektah/gqlparser/v2/validator/rules"
)

// Validation ends at this many errors, or bytes of them. A short query can have a million, and each may quote most of a long one.
const (
	maxRefusals    = 20
	maxRefusalText = 64 << 10
)

// enoughRefusals is what the rules panic with, since the validator has no other way out.
type enoughRefusals gqlerror.List

// briefRules returns the specification's rules for one validation, which a briefExecutor must run.
func briefRules() *rules.Rules {
	var (
		found gqlerror.List
		text  int
	)
	brief := rules.NewRules()
	for name, rule := range rules.NewDefaultRules().GetInner() {
		brief.AddRule(name, func(events *core.Events, report core.AddErrFunc) {
			rule(events, func(options ...core.ErrorOption) {
				report(append(options, func(err *gqlerror.Error) {
					errcode.Set(err, errcode.ValidationFailed)
					if found, text = append(found, err), text+len(err.Message); len(found) == maxRefusals || text > maxRefusalText {
						panic(enoughRefusals(found))
					}
				})...)
			})
		})
	}
	return brief
}

type briefExecutor struct{ graphql.GraphExecutor }

func (e briefExecutor) CreateOperationContext(ctx context.Context, params *graphql.RawParams) (op *graphql.OperationContext, refusals gqlerror.List) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case enoughRefusals:
			op, refusals = &graphql.OperationContext{}, gqlerror.List(cause)
		default:
			panic(cause)
		}
	}()
	return e.GraphExecutor.CreateOperationContext(ctx, params)
}
