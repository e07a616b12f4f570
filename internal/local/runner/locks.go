package runner

import (
	"context"
	"sync"
)

// fifoLocks has one lock for each key, such as a directory. Each lock is granted in the order of the requests.
type fifoLocks struct {
	mu   sync.Mutex
	last map[string]*ticket // the latest ticket that is not finished, by key
}

// ticket is a place in the queue for one lock.
type ticket struct {
	locks    *fifoLocks
	key      string
	granted  <-chan struct{} // closed once all earlier tickets are finished
	finished chan struct{}
}

func newFIFOLocks() *fifoLocks { return &fifoLocks{last: map[string]*ticket{}} }

// enqueue joins the queue for a key's lock, and does not block. The caller must call release, whether or not it has waited.
func (l *fifoLocks) enqueue(key string) *ticket {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := &ticket{locks: l, key: key, finished: make(chan struct{})}
	if before := l.last[key]; before != nil {
		t.granted = before.finished
	} else {
		granted := make(chan struct{})
		close(granted)
		t.granted = granted
	}
	l.last[key] = t
	return t
}

// wait returns nil once the ticket holds the lock, or an error if ctx has ended.
func (t *ticket) wait(ctx context.Context) error {
	select {
	case <-t.granted:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// release does not block. If the lock was not granted yet, later tickets still wait for the earlier ones.
func (t *ticket) release() {
	go func() {
		<-t.granted
		t.locks.mu.Lock()
		defer t.locks.mu.Unlock()
		if t.locks.last[t.key] == t {
			delete(t.locks.last, t.key)
		}
		close(t.finished)
	}()
}
