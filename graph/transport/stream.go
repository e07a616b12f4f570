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

// errResume ends a stream without a verdict. Its connection is closed, and the client goes on from its last cursor.
var errResume = errors.New("connect again, and resume by cursor")

// Source is the events of a subscription.
type Source = iter.Seq2[*eventlog.Event, error]

// turn is what a subscription's resolver is asked for: to open its source, or to resolve one of its events.
type turn struct {
	open  func(func(context.Context) (Source, error)) error
	event *eventlog.Event
}

type turnKey struct{}

// Subscribe is the body of a subscription's resolver.
//
// As in the specification, the operation is executed once to open the source, and then anew for each event. gqlgen's
// own loop would keep a goroutine for each subscriber, and a buffer as large as the largest event that it was ever sent.
func Subscribe[E any](ctx context.Context, open func(context.Context) (Source, error), resolve func(*eventlog.Event) (E, error)) (<-chan E, error) {
	t, _ := ctx.Value(turnKey{}).(turn)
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

// stream sends an operation's results. It returns the errors that ended the operation,
// if any did, or else the reason why its connection cannot go on, if there is one.
type stream func(send func(*result) error) (gqlerror.List, error)

// start begins an operation that lasts until ctx ends. Once it returns, a subscription misses nothing.
func (op *operation) start(ctx context.Context) stream {
	if !op.is(ast.Subscription) {
		return func(send func(*result) error) (gqlerror.List, error) { return op.pass(ctx, op.answer(ctx), send) }
	}
	ctx, end := context.WithCancel(memlimit.Without(ctx))
	var source Source
	slow := time.AfterFunc(queryTime, end)
	refused := op.execute(context.WithValue(ctx, turnKey{}, turn{open: func(open func(context.Context) (Source, error)) (err error) {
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
			return op.pass(ctx, refused, send)
		}
		op.observe(ctx, nil)
		defer op.h.config.Observer.Subscribed()()
		audience, as := op.audience(ctx)
		seat := op.h.shares.join(audience)
		for e, err := range source {
			if err != nil {
				return op.pass(ctx, &result{Errors: op.h.refusal(ctx, err)}, send)
			}
			var errs gqlerror.List
			if shared, offer := seat.take(ctx, e.Seq); offer == nil {
				errs, err = op.pass(ctx, shared, send)
			} else {
				errs, err = op.resolve(ctx, as, e, seat, offer, send)
			}
			if errs != nil || err != nil {
				return errs, err
			}
			op.h.config.Observer.Delivered()
		}
		return op.pass(ctx, nil, send)
	}
}

// resolve makes and passes an event's result. It waits its turn when memory is short, as it is whenever many subscribers get one large event.
func (op *operation) resolve(
	ctx context.Context, as auth.Caller, e *eventlog.Event, seat *seat, offer func(*result), send func(*result) error,
) (gqlerror.List, error) {
	rationed, release := op.h.config.Memory.ForEvent(ctx, holder(ctx))
	defer release()
	rationed = context.WithValue(auth.With(rationed, as), turnKey{}, turn{event: e})
	patience, cancel := context.WithTimeout(rationed, op.h.StallTimeout)
	defer cancel()
	r := op.execute(rationed)
	offer(r)
	for memlimit.Again(patience) {
		r = op.execute(rationed)
		seat.readNow()
	}
	return op.pass(ctx, r, send)
}

// pass sends a result, unless it or the end of ctx is a reason to stop. It returns as a stream does.
func (op *operation) pass(ctx context.Context, r *result, send func(*result) error) (gqlerror.List, error) {
	switch cause := context.Cause(ctx); {
	case op.is(ast.Mutation) && r != nil && r.Data != nil:
		// It has happened, and a client that heard nothing would send it again.
	case errors.Is(cause, auth.ErrRefused):
		return op.h.refusal(ctx, cause), nil
	case cause != nil || r == nil:
		return nil, errResume
	case op.is(ast.Subscription) && slices.ContainsFunc(r.Errors, unavailable):
		return nil, errResume // an event with holes in it is held back, or its cursor would carry the client past it
	case r.Data == nil:
		return r.Errors, nil
	}
	return nil, send(r)
}

func unavailable(err *gqlerror.Error) bool { return fault.Is(err, fault.CodeUnavailable) }
