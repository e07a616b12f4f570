package memlimit

import (
	"context"
	"sync/atomic"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

var (
	// ErrTooMuch means that the work exceeds its memory budget, as it would on any server.
	ErrTooMuch = fault.Limit("", "this needs more memory than one request may have, which is enough for about 15 MiB of text "+
		"or 200,000 fields; send less at once, or ask for smaller pages and fewer fields")
	// ErrBusy means that the pool has no room for the work now.
	ErrBusy = fault.New(fault.CodeUnavailable, "", "the server is busy with other large requests; try again shortly")
)

type (
	key    struct{}
	budget struct {
		pool        *Pool
		holder      id.ID
		reserveUpTo int64

		spent, granted atomic.Int64
		refusal        atomic.Pointer[error]
		released       bool
	}
)

// Spend counts bytes that the context's work is about to hold against its memory budget. After one failure, every later
// call fails too. A context without a budget, such as a job's, has no limit.
func Spend(ctx context.Context, bytes int) error {
	r, _ := ctx.Value(key{}).(*budget)
	if r == nil {
		return nil
	}
	if refusal := r.refusal.Load(); refusal != nil {
		return *refusal
	}
	switch spent := r.spent.Add(int64(bytes)); {
	case spent <= r.granted.Load():
		return nil
	case spent > maxBudget:
		r.refusal.CompareAndSwap(nil, &ErrTooMuch)
	case r.pool.grant(r, spent):
		return nil
	default:
		r.refusal.CompareAndSwap(nil, &ErrBusy)
	}
	return *r.refusal.Load()
}

// Without returns a context that has no memory budget. It is for long-lived work that limits its own memory.
func Without(ctx context.Context) context.Context {
	return context.WithValue(ctx, key{}, (*budget)(nil))
}

// Mark returns a function that resets the bytes spent to their current count. It is for work that discards what it read
// and reads again.
func Mark(ctx context.Context) (rewind func()) {
	r, _ := ctx.Value(key{}).(*budget)
	if r == nil {
		return func() {}
	}
	spent := r.spent.Load()
	return func() { r.spent.Store(spent) }
}
