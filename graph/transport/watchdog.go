package transport

import (
	"sync"
	"time"
)

// watchdog calls onTimeout when an activity lasts too long. It is much cheaper than setting and stopping a timer for
// each activity, when activities are short and frequent.
type watchdog struct {
	after     time.Duration
	onTimeout func()

	mu       sync.Mutex // guards the rest
	since    time.Time  // zero while idle
	timerSet bool
}

// begin starts or restarts the timeout.
func (w *watchdog) begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since = time.Now(); !w.timerSet {
		w.timerSet = true
		time.AfterFunc(w.after, w.check)
	}
}

func (w *watchdog) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Time{}
}

func (w *watchdog) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch left := w.after - time.Since(w.since); {
	case w.since.IsZero():
		w.timerSet = false
	case left > 0:
		time.AfterFunc(left, w.check)
	default:
		w.timerSet = false
		go w.onTimeout()
	}
}
