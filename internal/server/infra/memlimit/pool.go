// Package memlimit bounds the memory that callers can make a server hold.
//
// What a request costs shows only as it runs, since one field may hold a word or a megabyte. So
// each piece of work counts what it reads and builds, against a limit of its own and against a pool
// that the process shares. Nobody waits for the pool while holding a part of it.
package memlimit

import (
	"context"
	"math"
	"runtime/debug"
	"sync"

	"github.com/errand/errand/internal/base/id"
)

const (
	// most is what one piece of work may take. It is the same on every server, so that a query which works on one works on all.
	most = 64 << 20
	// free is what work gets without asking the pool, so that small calls are always served.
	free = 64 << 10
	// reserve is the end of the pool, and of each holder's half, that is kept for calls of up to modest bytes.
	reserve = 16 << 20
	modest  = 2 << 20

	smallestPool = 2 * (most + reserve)
)

// Pool is the memory that one process gives to callers. No holder gets more than half.
type Pool struct {
	size int64

	mu       sync.Mutex // guards the rest, and each ration's grant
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

// ForCall returns the context of a call by a user or a bot. Those without a token are one holder, the empty id.
func (p *Pool) ForCall(ctx context.Context, holder id.ID) (_ context.Context, release func()) {
	return p.begin(ctx, &ration{holder: holder, reserveUpTo: modest})
}

// ForEvent is ForCall for one event on its way to a subscriber. It leaves the reserve alone, since a stalled subscriber keeps it long.
func (p *Pool) ForEvent(ctx context.Context, holder id.ID) (_ context.Context, release func()) {
	return p.begin(ctx, &ration{holder: holder})
}

func (p *Pool) begin(ctx context.Context, r *ration) (context.Context, func()) {
	r.pool = p
	r.granted.Store(free)
	return context.WithValue(ctx, key{}, r), func() { p.release(r) }
}

// grant raises a ration's grant to at least want, if there is room.
func (p *Pool) grant(r *ration, want int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.released || want <= r.granted.Load() {
		return true
	}
	want = min(want+free, most) // ahead of need, or each field would take the lock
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

func (p *Pool) release(r *ration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r.released = true
	p.takeBack(r)
}

// takeBack ends a ration's grant. The caller holds the lock.
func (p *Pool) takeBack(r *ration) {
	taken := r.granted.Swap(free) - free
	p.taken -= taken
	if p.byHolder[r.holder] -= taken; p.byHolder[r.holder] == 0 {
		delete(p.byHolder, r.holder)
	}
}
