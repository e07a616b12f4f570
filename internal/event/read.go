package event

import (
	"context"
	"errors"

	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/page"
)

var (
	errPruned = fault.New(fault.CodeCursorExpired, "after",
		"the events after this cursor are no longer kept; query the state again with eventCursor, and go on from there")
	errAhead = fault.New(fault.CodeCursorExpired, "after",
		"this cursor is past the end of the log, as after a restore from backup; query the state again with eventCursor, and go on from there")
)

// Head returns the cursor after every event that has committed in the caller's workspace.
func (l *Log) Head(ctx context.Context) (page.Cursor, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return "", err
	}
	b, err := l.settle(ctx, caller.WorkspaceID)
	return cursorAt(caller.WorkspaceID, b.Head), err
}

// Page returns events that the caller may see, oldest first. Without a cursor it starts at the oldest that is kept.
func (l *Log) Page(ctx context.Context, filter Filter, r page.Request) (*page.Page[Event], error) {
	v, b, err := l.open(ctx, filter)
	if err = fault.First(err, r.Check()); err != nil {
		return nil, err
	}
	after, err := b.start(r.After, b.PrunedThrough)
	if err != nil {
		return nil, err
	}
	events, err := l.read(ctx, v, after, b.Head, r.Size+1)
	if errors.Is(err, errPruned) && r.After == "" {
		return l.Page(ctx, filter, r) // the oldest event is now another
	}
	if err != nil {
		return nil, err
	}
	p := page.Cut(events, r)
	if len(p.Nodes) == 0 {
		// A poller need not scan again what its filter has passed over.
		if !p.Info.HasNextPage {
			after = b.Head
		}
		p.Info.EndCursor = cursorAt(b.WorkspaceID, after)
	}
	return p, nil
}

func (l *Log) open(ctx context.Context, filter Filter) (view, bounds, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return view{}, bounds{}, err
	}
	b, err := l.settle(ctx, caller.WorkspaceID)
	return view{Filter: filter, caller: caller}, b, err
}

// start returns the number after which a reader with this cursor goes on.
func (b bounds) start(cursor page.Cursor, otherwise int64) (int64, error) {
	if cursor == "" {
		return otherwise, nil
	}
	seq, err := parseCursor(b.WorkspaceID, cursor)
	switch {
	case err != nil:
		return 0, err
	case seq < b.PrunedThrough:
		return 0, errPruned
	case seq > b.Head:
		return 0, errAhead
	}
	return seq, nil
}

// read returns up to limit of the view's events in (after, through], with none missing.
func (l *Log) read(ctx context.Context, v view, after, through int64, limit int) ([]*Event, error) {
	events, err := db.All[Event](ctx, v.where(db.Select[Event](l.db, v.caller.WorkspaceID)).
		Where("seq > ? AND seq <= ?", after, through).Order("seq").Limit(int64(limit)))
	if err != nil {
		return nil, err
	}
	// Checked afterwards, because pruning may have run meanwhile.
	b, err := l.bounds(ctx, v.caller.WorkspaceID)
	if err == nil && after < b.PrunedThrough {
		err = errPruned
	}
	return events, err
}
