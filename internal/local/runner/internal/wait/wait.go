// Package wait lets goroutines sleep until some state may have changed.
package wait

import (
	"context"
	"sync"
	"time"
)

// Signal wakes any number of goroutines. To miss no change, call Next before reading the state, and wait afterwards.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// NewSignal returns a signal that is ready to use.
func NewSignal() *Signal { return &Signal{next: make(chan struct{})} }

// Next returns a channel that the next Broadcast closes.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.next
}

// Broadcast wakes everyone who is waiting.
func (s *Signal) Broadcast() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.next)
	s.next = make(chan struct{})
}

// For returns when signalled is closed, ctx ends or the timeout has passed. It reports whether it was the first.
func For(ctx context.Context, signalled <-chan struct{}, timeout time.Duration) (wasSignalled bool) {
	select {
	case <-signalled:
		return true
	case <-ctx.Done():
	case <-time.After(timeout):
	}
	return false
}

// Sleep returns when ctx ends or the duration has passed.
func Sleep(ctx context.Context, duration time.Duration) { For(ctx, nil, duration) }
