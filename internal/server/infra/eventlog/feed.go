package eventlog

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/wake"
)

// A follower may lag by this many events and bytes before it reads from PostgreSQL.
const (
	windowSize  = 512
	windowBytes = 4 << 20
)

// When there are many followers, this many are woken this long before the rest, so that the result they share is ready
// by then. Otherwise all would wake only to wait for it, and compete for the CPU with the work that produces it.
const (
	firstWave = 256
	headStart = 2 * time.Millisecond
)

// feed keeps the latest events of one workspace's log in memory, so that each event is read once, however many
// followers this process has.
type feed struct {
	window atomic.Pointer[window]
	grown  wake.Signal
	stop   context.CancelFunc

	mu        sync.Mutex // guards followers. Lock Log.mu first.
	followers map[wake.Signal]struct{}
}

// window is the events numbered (base, head]. It never changes: the feed replaces it.
type window struct {
	base   int64
	events []*Event
}

func (w *window) head() int64 { return w.base + int64(len(w.events)) }

// extended returns a new window that also holds the next events.
func (w *window) extended(next []*Event) *window {
	kept := w.events[max(0, len(w.events)+len(next)-windowSize):]
	if next[0].Seq != w.head()+1 {
		kept = nil // the events in between were pruned, which followers will discover
	}
	for bytes := sizeOf(kept) + sizeOf(next); bytes > windowBytes && len(kept) > 0; kept = kept[1:] {
		bytes -= len(kept[0].Data)
	}
	events := slices.Concat(kept, next)
	return &window{base: events[0].Seq - 1, events: events}
}

func sizeOf(events []*Event) (bytes int) {
	for _, e := range events {
		bytes += len(e.Data)
	}
	return bytes
}

// join returns the workspace's feed, which runs for as long as it has a follower. The feed signals woken whenever its
// window is replaced.
func (l *Log) join(b bounds, woken wake.Signal) (f *feed, leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f = l.feeds[b.WorkspaceID]; f == nil {
		ctx, stop := context.WithCancel(context.Background()) // the feed outlives the request that started it
		f = &feed{grown: wake.NewSignal(), stop: stop, followers: map[wake.Signal]struct{}{}}
		f.window.Store(&window{base: b.Head})
		f.grown.Send() // the log may have grown since b was read
		l.feeds[b.WorkspaceID] = f
		go l.fill(ctx, b.WorkspaceID, f)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.followers[woken] = struct{}{}
	return f, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		f.mu.Lock()
		defer f.mu.Unlock()
		if delete(f.followers, woken); len(f.followers) == 0 {
			f.stop()
			delete(l.feeds, b.WorkspaceID)
		}
	}
}

func (f *feed) replace(w *window) {
	f.window.Store(w)
	if !f.wake(firstWave) {
		time.AfterFunc(headStart, func() { f.wake(math.MaxInt) })
	}
}

// wake wakes up to the given number of followers, and reports whether those were all.
func (f *feed) wake(most int) (all bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for woken := range f.followers {
		if most--; most < 0 {
			return false
		}
		woken.Send()
	}
	return true
}

func (l *Log) fill(ctx context.Context, workspaceID id.ID, f *feed) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.grown:
		}
		w := f.window.Load()
		next, err := db.Query[Event](ctx, l.db, db.SQL(l.nextEventsSQL, workspaceID, w.head()))
		l.warn(ctx, "cannot read new events", err)
		if len(next) > 0 {
			f.replace(w.extended(next))
		}
		if len(next) == windowSize || sizeOf(next) > replayBytes { // the read may have stopped at a limit
			f.grown.Send()
		}
	}
}

func (l *Log) wakeFeed(workspaceID id.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f := l.feeds[workspaceID]; f != nil {
		f.grown.Send()
	}
}

// feedHeads returns how far each feed has read.
func (l *Log) feedHeads() map[id.ID]int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	heads := make(map[id.ID]int64, len(l.feeds))
	for workspaceID, f := range l.feeds {
		heads[workspaceID] = f.window.Load().head()
	}
	return heads
}
