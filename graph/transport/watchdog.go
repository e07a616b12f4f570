package transport

import (
	"sync"
	"time"
)

// watchdog barks when something has gone on for too long. Unlike a timer that is set
// and stopped each time, it costs next to nothing for what ends soon and comes often.
type watchdog struct {
	after time.Duration
	bark  func()

	mu      sync.Mutex // guards the rest
	since   time.Time  // zero while nothing goes on
	looking bool
}

// begin starts the count, also anew.
func (w *watchdog) begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since = time.Now(); !w.looking {
		w.looking = true
		time.AfterFunc(w.after, w.look)
	}
}

func (w *watchdog) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Time{}
}

func (w *watchdog) look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch left := w.after - time.Since(w.since); {
	case w.since.IsZero():
		w.looking = false
	case left > 0:
		time.AfterFunc(left, w.look)
	default:
		w.looking = false
		go w.bark()
	}
}
