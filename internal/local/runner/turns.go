package runner

import (
	"context"
	"sync"
)

// turns lets those who want the same thing, such as a directory, have it one after another, in order.
type turns struct {
	mu   sync.Mutex
	last map[string]*turn // the latest that has not ended, by what it is for
}

// turn is a place in a line.
type turn struct {
	line  *turns
	key   string
	ready <-chan struct{} // closed once all earlier turns have ended
	ended chan struct{}
}

func newTurns() *turns { return &turns{last: map[string]*turn{}} }

// take joins the line for key. The caller must call leave, whether or not it has waited.
func (l *turns) take(key string) *turn {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := &turn{line: l, key: key, ended: make(chan struct{})}
	if before := l.last[key]; before != nil {
		t.ready = before.ended
	} else {
		ready := make(chan struct{})
		close(ready)
		t.ready = ready
	}
	l.last[key] = t
	return t
}

func (t *turn) await(ctx context.Context) error {
	select {
	case <-t.ready:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// leave does not block. One who leaves early lets nobody pass those who are still ahead.
func (t *turn) leave() {
	go func() {
		<-t.ready
		t.line.mu.Lock()
		defer t.line.mu.Unlock()
		if t.line.last[t.key] == t {
			delete(t.line.last, t.key)
		}
		close(t.ended)
	}()
}
