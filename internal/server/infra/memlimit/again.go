package memlimit

import (
	"context"
	"math/rand/v2"
	"time"
)

// longestPause is the most that a waiter lets pass before it asks the pool again.
const longestPause = 200 * time.Millisecond

// Again is for work that has ended, and can be done twice. If the pool had no room for it, Again gives back what it held,
// waits for more room than it had come to need, and reports that it may start anew. It gives up when ctx ends.
func Again(ctx context.Context) bool {
	r, _ := ctx.Value(key{}).(*ration)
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
		case <-time.After(rand.N(longestPause)): //nolint:gosec // it only spreads the waiters
		}
	}
	return false
}
