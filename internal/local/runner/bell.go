package runner

import (
	"context"
	"sync"
	"time"
)

// bell wakes any number of goroutines. To miss nothing, call next before reading the state, and wait after.
type bell struct {
	mu   sync.Mutex
	rung chan struct{}
}

func newBell() *bell { return &bell{rung: make(chan struct{})} }

// next returns a channel that the next ring closes.
func (b *bell) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.rung
}

func (b *bell) ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	close(b.rung)
	b.rung = make(chan struct{})
}

// await returns when rung is closed, ctx ends or the time is up.
func await(ctx context.Context, rung <-chan struct{}, atMost time.Duration) {
	select {
	case <-rung:
	case <-ctx.Done():
	case <-time.After(atMost):
	}
}
