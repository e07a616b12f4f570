// Package memlimit limits the memory that callers can make a server hold.
//
// A request's cost is known only as it runs, because one field may hold a word or a megabyte. So each piece of work
// counts the bytes that it reads and builds, against its own memory budget and against a pool that the whole process
// shares. No work waits for the pool while it holds a part of it.
package memlimit

import (
	"context"
	"math"
	"runtime/debug"
	"sync"

	"github.com/errand/errand/internal/base/id"
)

const (
	// maxBudget is the most that one piece of work may use. It is the same on every server, so that a query which works
	// on one works on all.
	maxBudget = 64 << 20
	// freeBytes is what work may use without drawing on the pool, so that small calls are always served.
	freeBytes = 64 << 10
	// reserve is the last part of the pool, and of each holder's half. It is kept for calls of up to smallCall bytes.
	reserve   = 16 << 20
	smallCall = 2 << 20

	smallestPool = 2 * (maxBudget + reserve)
)

// Pool is the memory that one process gives to callers. No holder (a user or a bot) gets more than half.
type Pool struct {
	size int64

	mu       sync.Mutex // guards the rest, and each budget's grant
	taken    int64
	byHolder map[id.ID]int64
}

// NewPool returns a pool of 160 MiB, or a third of the process's memory limit if that is more.
func NewPool() *Pool {
	p := &Pool{size: smallestPool, byHolder: map[id.ID]int64{}}
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		p.size = max(p.size, limit/3)
	}
	return p
}

// Size returns the bytes in the pool.
func (p *Pool) Size() int64 { return p.size }

// Taken returns the bytes that are in use.
func (p *Pool) Taken() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken
}

// ForCall returns a context with a memory budget for one call by a user or a bot. All callers without a token count as
// one holder, the empty id.
func (p *Pool) ForCall(ctx context.Context, holder id.ID) (_ context.Context, release func()) {
	return p.begin(ctx, &budget{holder: holder, reserveUpTo: smallCall})
}

// ForEvent is like ForCall, for sending one event to a subscriber. It never uses the reserve, because a stalled
// subscriber holds its memory for a long time.
func (p *Pool) ForEvent(ctx context.Context, holder id.ID) (_ context.Context, release func()) {
	return p.begin(ctx, &budget{holder: holder})
}

func (p *Pool) begin(ctx context.Context, r *budget) (context.Context, func()) {
	r.pool = p
	r.granted.Store(freeBytes)
	return context.WithValue(ctx, key{}, r), func() { p.release(r) }
}

// grant raises the bytes granted to a budget to at least want, and reports whether the pool had room.
func (p *Pool) grant(r *budget, want int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.released || want <= r.granted.Load() {
		return true
	}
	want = min(want+freeBytes, maxBudget) // grant extra, or every field would take the lock
	more, kept := want-r.granted.Load(), int64(0)
	if want > r.reserveUpTo {
		kept = reserve
	}
	if p.taken+more+kept > p.size || p.byHolder[r.holder]+more+kept > p.size/2 {
		return false
	}
	p.taken += more
	p.byHolder[r.holder] += more
	r.granted.Store(want)
	return true
}

func (p *Pool) release(r *budget) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r.released = true
	p.takeBack(r)
}

// takeBack returns a budget's granted bytes to the pool. The caller holds the lock.
func (p *Pool) takeBack(r *budget) {
	taken := r.granted.Swap(freeBytes) - freeBytes
	p.taken -= taken
	if p.byHolder[r.holder] -= taken; p.byHolder[r.holder] == 0 {
		delete(p.byHolder, r.holder)
	}
}
