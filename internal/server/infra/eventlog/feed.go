package eventlog

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/wake"
)

// A follower may lag by this many events and bytes before it reads from PostgreSQL.
const (
	windowSize  = 512
	windowBytes = 4 << 20
)

// feed keeps the latest events of one workspace's log in memory, so that each event is read once, however many
// followers this process has.
type feed struct {
	window atomic.Pointer[window]
	grown  wake.Signal
	stop   context.CancelFunc

	mu        sync.Mutex // guards followers, and replacing the window. Lock Log.mu first.
	followers followers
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

// join returns the workspace's feed, which runs for as long as it has a follower.
func (l *Log) join(b bounds, who *follower) (f *feed, leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f = l.feeds[b.WorkspaceID]; f == nil {
		ctx, stop := context.WithCancel(context.Background()) // the feed outlives the request that started it
		f = &feed{grown: wake.NewSignal(), stop: stop, followers: followers{}}
		f.window.Store(&window{base: b.Head})
		f.grown.Send() // the log may have grown since b was read
		l.feeds[b.WorkspaceID] = f
		go l.fill(ctx, b.WorkspaceID, f)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.followers.add(who)
	return f, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.followers.remove(who); len(f.followers) == 0 {
			f.stop()
			delete(l.feeds, b.WorkspaceID)
		}
	}
}

// add puts events that were read by nextEvents in the window, unless it has them, and wakes the followers that they concern.
func (f *feed) add(next []*Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w := f.window.Load()
	if next = slices.DeleteFunc(next, func(e *Event) bool { return e.Seq <= w.head() }); len(next) > 0 {
		f.window.Store(w.extended(next)) // before any follower hears of them
		f.followers.notify(w.head(), next)
	}
}

// nextEvents reads the events that follow a feed's window, as many as fit in one.
func (l *Log) nextEvents(workspaceID id.ID, f *feed) db.Statement {
	return db.SQL(l.nextEventsSQL, workspaceID, f.window.Load().head())
}

func (l *Log) fill(ctx context.Context, workspaceID id.ID, f *feed) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.grown:
		}
		next, err := db.Query[Event](ctx, l.db, l.nextEvents(workspaceID, f))
		l.warn(ctx, "cannot read new events", err)
		if len(next) == windowSize || sizeOf(next) > replayBytes { // the read may have stopped at a limit
			f.grown.Send()
		}
		f.add(next)
	}
}

// feedOf returns nil if the workspace has no follower in this process.
func (l *Log) feedOf(workspaceID id.ID) *feed {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.feeds[workspaceID]
}

// wakeFeed has a log's feed read on, if it is behind.
func (l *Log) wakeFeed(b bounds) {
	if f := l.feedOf(b.WorkspaceID); f != nil && f.window.Load().head() < b.Head {
		f.grown.Send()
	}
}
