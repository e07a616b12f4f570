package transport

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/memlimit"
)

// errResume ends a stream with neither an error nor "complete". The connection is closed, and the client resumes from
// its last cursor.
var errResume = errors.New("connect again, and resume by cursor")

// Source is the events of a subscription.
type Source = iter.Seq2[*eventlog.Event, error]

// phase tells a subscription's resolver what to do: open its source, or resolve one of its events.
type phase struct {
	open  func(func(context.Context) (Source, error)) error
	event *eventlog.Event
}

type phaseKey struct{}

// Subscribe is the body of a subscription's resolver.
//
// As in the specification, the operation is executed once to open the source, and then again for each event. gqlgen's
// own loop would keep, for each subscriber, a goroutine and a buffer as large as the largest event that it was ever
// sent.
func Subscribe[E any](ctx context.Context, open func(context.Context) (Source, error), resolve func(*eventlog.Event) (E, error)) (<-chan E, error) {
	t, _ := ctx.Value(phaseKey{}).(phase)
	out := make(chan E, 1)
	defer close(out)
	if t.event == nil {
		return out, t.open(open)
	}
	const copies = 2 // as it was stored, and decoded
	if err := memlimit.Spend(ctx, copies*len(t.event.Data)); err != nil {
		return nil, err
	}
	resolved, err := resolve(t.event)
	out <- resolved
	return out, err
}

// stream sends an operation's results. It returns the GraphQL errors that ended the operation, if any, or else an error
// if the connection must be closed.
type stream func(send func(*result) error) (gqlerror.List, error)

// start begins an operation that lasts until ctx ends. Once it returns, a subscription misses no event.
func (op *operation) start(ctx context.Context) stream {
	if !op.is(ast.Subscription) {
		return func(send func(*result) error) (gqlerror.List, error) { return op.deliver(ctx, op.runOnce(ctx), send) }
	}
	ctx, end := context.WithCancel(memlimit.Without(ctx))
	var source Source
	slow := time.AfterFunc(queryTime, end)
	refused := op.execute(context.WithValue(ctx, phaseKey{}, phase{open: func(open func(context.Context) (Source, error)) (err error) {
		source, err = open(ctx)
		return err
	}}))
	slow.Stop()
	return func(send func(*result) error) (gqlerror.List, error) {
		defer end()
		if refused != nil || source == nil {
			if refused != nil {
				op.observe(ctx, refused.Errors)
			}
			return op.deliver(ctx, refused, send)
		}
		op.observe(ctx, nil)
		defer op.h.config.Observer.Subscribed()()
		audience, as := op.audience(ctx)
		cacheReader := op.h.resultCache.join(audience)
		for e, err := range source {
			if err != nil {
				return op.deliver(ctx, &result{Errors: op.h.refusal(ctx, err)}, send)
			}
			var errs gqlerror.List
			if shared, offer := cacheReader.take(ctx, e.Seq); offer == nil {
				errs, err = op.deliver(ctx, shared, send)
			} else {
				errs, err = op.resolve(ctx, as, e, cacheReader, offer, send)
			}
			if errs != nil || err != nil {
				return errs, err
			}
			op.h.config.Observer.Delivered()
		}
		return op.deliver(ctx, nil, send)
	}
}

// resolve resolves an event and sends the result. It waits when the memory pool is full, as happens when many
// subscribers get one large event.
func (op *operation) resolve(
	ctx context.Context, as auth.Caller, e *eventlog.Event, cacheReader *cacheReader, offer func(*result), send func(*result) error,
) (gqlerror.List, error) {
	budgeted, release := op.h.config.Memory.ForEvent(ctx, budgetOwner(ctx))
	defer release()
	budgeted = context.WithValue(auth.With(budgeted, as), phaseKey{}, phase{event: e})
	waitCtx, cancel := context.WithTimeout(budgeted, op.h.StallTimeout)
	defer cancel()
	r := op.execute(budgeted)
	offer(r)
	for memlimit.WaitToRetry(waitCtx) {
		r = op.execute(budgeted)
		cacheReader.readNow()
	}
	return op.deliver(ctx, r, send)
}

// deliver sends a result, unless the result or the end of ctx means that the stream must stop. Its return values are
// those of a stream.
func (op *operation) deliver(ctx context.Context, r *result, send func(*result) error) (gqlerror.List, error) {
	switch cause := context.Cause(ctx); {
	case op.is(ast.Mutation) && r != nil && r.Data != nil:
		// The mutation has taken effect, and a client that got no result would send it again.
	case errors.Is(cause, auth.ErrRefused):
		return op.h.refusal(ctx, cause), nil
	case cause != nil || r == nil:
		return nil, errResume
	case op.is(ast.Subscription) && slices.ContainsFunc(r.Errors, unavailable):
		return nil, errResume // a partly resolved event is not sent, or the client would resume after it
	case r.Data == nil:
		return r.Errors, nil
	}
	return nil, send(r)
}

func unavailable(err *gqlerror.Error) bool { return fault.Is(err, fault.CodeUnavailable) }
