package memlimit

import (
	"context"
	"math/rand/v2"
	"time"
)

// longestPause is the longest that WaitToRetry waits between two requests to the pool.
const longestPause = 200 * time.Millisecond

// WaitToRetry is for work that has ended and is safe to repeat. If the work failed because the pool was full, it
// releases the work's memory, waits until the pool has room for more than the work needed, and returns true. It returns
// false for any other work, and when ctx ends.
func WaitToRetry(ctx context.Context) bool {
	r, _ := ctx.Value(key{}).(*budget)
	if r == nil || r.refusal.Load() != &ErrBusy {
		return false
	}
	r.pool.mu.Lock()
	r.pool.takeBack(r)
	r.pool.mu.Unlock()
	for want := r.spent.Load() * 3 / 2; ctx.Err() == nil; {
		if r.pool.grant(r, want) {
			r.spent.Store(0)
			r.refusal.Store(nil)
			return true
		}
		select {
		case <-ctx.Done():
		case <-time.After(rand.N(longestPause)): //nolint:gosec // jitter needs no secure randomness
		}
	}
	return false
}
