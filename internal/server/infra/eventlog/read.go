package eventlog

import (
	"context"
	"errors"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
)

var (
	errPruned = fault.New(fault.CodeCursorExpired, "after",
		"the events after this cursor are no longer kept; query the state again with eventCursor, and go on from there")
	errAhead = fault.New(fault.CodeCursorExpired, "after",
		"this cursor is past the end of the log, as after a restore from backup; query the state again with eventCursor, and go on from there")
)

// Head returns the cursor after every event that has committed in the caller's workspace.
func (l *Log) Head(ctx context.Context) (record.Cursor, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return "", err
	}
	b, err := l.numberAll(ctx, caller.WorkspaceID)
	return cursorAt(caller.WorkspaceID, b.Head), err
}

// Page returns events that the caller may see, oldest first. Without a cursor it starts at the oldest that is kept.
func (l *Log) Page(ctx context.Context, filter Filter, r keyset.Request) (*keyset.Page[Event], error) {
	v, b, err := l.open(ctx, filter)
	if err = fault.First(err, r.Check()); err != nil {
		return nil, err
	}
	after, err := b.start(r.After, b.PrunedThrough)
	if err != nil {
		return nil, err
	}
	events, err := l.read(ctx, b.WorkspaceID, after, l.within(v, after, b.Head).Limit(int64(r.Size+1)))
	if errors.Is(err, errPruned) && r.After == "" {
		return l.Page(ctx, filter, r) // pruning ran meanwhile, so start at the new oldest event
	}
	if err != nil {
		return nil, err
	}
	p := keyset.Cut(events, r)
	if len(p.Nodes) == 0 {
		// Advance the cursor, so that a poller does not scan again the events that its filter skipped.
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
	b, err := l.numberAll(ctx, caller.WorkspaceID)
	return view{Filter: filter, caller: caller}, b, err
}

// start returns the number after which a reader with this cursor continues.
func (b bounds) start(cursor record.Cursor, otherwise int64) (int64, error) {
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

// within selects the view's events in (after, through], in order.
func (l *Log) within(v view, after, through int64) *bun.SelectQuery {
	return v.where(db.Select[Event](l.db, v.caller.WorkspaceID)).Where("seq > ? AND seq <= ?", after, through).Order("seq")
}

// firstOf narrows a query for events to its first few: at most count, and as many as fit in bytes, but at least one.
func (l *Log) firstOf(q *bun.SelectQuery, count int64, bytes int) *bun.SelectQuery {
	sized := q.ColumnExpr("*, sum(size) OVER (ORDER BY seq ROWS UNBOUNDED PRECEDING) AS total, row_number() OVER (ORDER BY seq) AS place").Limit(count)
	return l.db.NewSelect().Model((*Event)(nil)).ModelTableExpr("(?) AS event", bun.SafeQuery("?", sized)).Where("total <= ? OR place = 1", bytes).Order("seq")
}

// read runs a query for events numbered above after, and fails if pruning has removed any of them.
func (l *Log) read(ctx context.Context, workspaceID id.ID, after int64, q *bun.SelectQuery) ([]*Event, error) {
	events, err := db.All[Event](ctx, q)
	if err != nil {
		return nil, err
	}
	// Checked afterwards, because pruning may have run meanwhile.
	b, err := l.bounds(ctx, workspaceID)
	if err == nil && after < b.PrunedThrough {
		err = errPruned
	}
	return events, err
}
