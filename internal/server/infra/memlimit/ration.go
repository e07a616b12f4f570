package memlimit

import (
	"context"
	"sync/atomic"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

var (
	// ErrTooMuch refuses work that no server would have room for.
	ErrTooMuch = fault.Limit("", "this needs more memory than one request may have, which is enough for about 15 MiB of text "+
		"or 200,000 fields; send less at once, or ask for smaller pages and fewer fields")
	// ErrBusy refuses work that the pool has no room for now.
	ErrBusy = fault.New(fault.CodeUnavailable, "", "the server is busy with other large requests; try again shortly")
)

type (
	key    struct{}
	ration struct {
		pool        *Pool
		holder      id.ID
		reserveUpTo int64

		spent, granted atomic.Int64
		refusal        atomic.Pointer[error]
		released       bool
	}
)

// Spend counts bytes that the context's work is about to hold. Once it has refused, it
// always does. A context without a ration, such as a job's, may spend anything.
func Spend(ctx context.Context, bytes int) error {
	r, _ := ctx.Value(key{}).(*ration)
	if r == nil {
		return nil
	}
	if refusal := r.refusal.Load(); refusal != nil {
		return *refusal
	}
	switch spent := r.spent.Add(int64(bytes)); {
	case spent <= r.granted.Load():
		return nil
	case spent > most:
		r.refusal.CompareAndSwap(nil, &ErrTooMuch)
	case r.pool.grant(r, spent):
		return nil
	default:
		r.refusal.CompareAndSwap(nil, &ErrBusy)
	}
	return *r.refusal.Load()
}

// Without returns a context whose work is not counted. It is for what bounds its own memory, and lasts.
func Without(ctx context.Context) context.Context {
	return context.WithValue(ctx, key{}, (*ration)(nil))
}

// Mark returns a function that forgets what was spent since, for work that drops what it read and reads again.
func Mark(ctx context.Context) (rewind func()) {
	r, _ := ctx.Value(key{}).(*ration)
	if r == nil {
		return func() {}
	}
	spent := r.spent.Load()
	return func() { r.spent.Store(spent) }
}
