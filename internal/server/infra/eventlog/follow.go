package eventlog

import (
	"context"
	"iter"

	"github.com/errand/errand/internal/server/record"
)

// A follower holds at most this many events and bytes, or one larger event.
const (
	replayBatch = 100
	replayBytes = 64 << 10
)

// Follow returns the events after a cursor that the caller may see, and then each new one: in order, with no gap and no
// repeat. Without a cursor it starts from now. The sequence ends with ctx, or with one error.
//
// A follower keeps only its own position in the log and reads at its own pace, so a slow one neither delays the others
// nor causes a backlog.
func (l *Log) Follow(ctx context.Context, filter Filter, cursor record.Cursor) (iter.Seq2[*Event, error], error) {
	v, b, err := l.open(ctx, filter)
	if err != nil {
		return nil, err
	}
	start, err := b.start(cursor, b.Head)
	if err != nil {
		return nil, err
	}
	return func(yield func(*Event, error) bool) {
		me := newFollower(v)
		defer context.AfterFunc(ctx, me.woken.Send)() // one channel is much cheaper to wait for than two
		f, leave := l.join(b, me)
		defer leave()
		var few [2]*Event // saves the usual read an allocation
		for after := start; ctx.Err() == nil; {
			w := f.window.Load()
			if after >= w.head() {
				after = me.wait(after)
				continue
			}
			events, through, err := l.next(ctx, w, &v, after, few[:0])
			if err != nil {
				yield(nil, err)
				return
			}
			for _, e := range events {
				if me.matches(e) && !yield(e, nil) {
					return
				}
			}
			after, few = through, [2]*Event{}
		}
	}, nil
}

// next returns the events numbered above after, up to some later number. They come from the window if it reaches back
// that far, and otherwise from PostgreSQL.
func (l *Log) next(ctx context.Context, w *window, v *view, after int64, buffer []*Event) (events []*Event, through int64, err error) {
	if after >= w.base {
		// Copy only a few, so that a stalled follower does not keep the whole window in memory.
		buffer = append(buffer, leading(w.events[after-w.base:], replayBytes)...)
		return buffer, after + int64(len(buffer)), nil
	}
	events, err = l.read(ctx, v.caller.WorkspaceID, after, l.firstOf(l.within(*v, after, w.base), replayBatch, replayBytes))
	if len(events) > 0 {
		return events, events[len(events)-1].Seq, err
	}
	return nil, w.base, err
}

// leading returns the first events, as firstOf does in SQL.
func leading(events []*Event, bytes int) []*Event {
	for i, e := range events {
		if bytes -= len(e.Data); i == replayBatch || bytes < 0 && i > 0 {
			return events[:i]
		}
	}
	return events
}
