package wake

import (
	"maps"
	"slices"
	"sync"
)

// Signal wakes one loop. Sending never blocks, and signals that the loop has not yet received are merged into one.
type Signal chan struct{}

// NewSignal returns a signal that has not been sent.
func NewSignal() Signal { return make(Signal, 1) }

// Send wakes the loop.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Set is a Signal that also collects the keys that need attention.
type Set[K comparable] struct {
	Ready Signal

	mu   sync.Mutex // guards keys
	keys map[K]struct{}
}

// NewSet returns an empty set.
func NewSet[K comparable]() *Set[K] {
	return &Set[K]{Ready: NewSignal(), keys: map[K]struct{}{}}
}

// Add puts key in the set and sends Ready.
func (s *Set[K]) Add(key K) {
	s.mu.Lock()
	s.keys[key] = struct{}{}
	s.mu.Unlock()
	s.Ready.Send()
}

// Take empties the set and returns what it held.
func (s *Set[K]) Take() []K {
	s.mu.Lock()
	defer s.mu.Unlock()
	keys := slices.Collect(maps.Keys(s.keys))
	clear(s.keys)
	return keys
}
