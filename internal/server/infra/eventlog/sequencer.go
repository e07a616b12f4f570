package eventlog

import (
	"context"
	"fmt"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
)

// numberBatch keeps one busy workspace from holding up the others.
const numberBatch = 5000

// bounds says which events a workspace's log holds: (PrunedThrough, Head].
type bounds struct {
	bun.BaseModel `bun:"table:event_logs"`

	WorkspaceID   id.ID
	Head          int64
	PrunedThrough int64
}

// numberSQL gives the log's new head, and the number and types of the events that it moved.
var numberSQL = fmt.Sprintf(`WITH log AS (
		SELECT head FROM event_logs WHERE workspace_id = $1
	), batch AS (
		DELETE FROM pending_events
		WHERE ctid = ANY (ARRAY(SELECT ctid FROM pending_events WHERE workspace_id = $1 ORDER BY position LIMIT %d))
		RETURNING *
	), logged AS (
		INSERT INTO events (seq, workspace_id, type, at, actor_id, bot_id, task_id, session_id, execution_id, project, data)
		SELECT head + row_number() OVER (ORDER BY position),
			workspace_id, type, at, actor_id, bot_id, task_id, session_id, execution_id, project, data
		FROM batch, log
	), moved AS (
		SELECT count(*) AS n, array_agg(DISTINCT type) AS types FROM batch
	)
	UPDATE event_logs SET head = head + n FROM moved WHERE workspace_id = $1 AND n > 0 RETURNING head, n, types`, numberBatch)

// number moves a batch of committed events into the log, and reports whether more may be left.
//
// Events keep their insertion order. If one transaction committed before another wrote, a snapshot that sees the second
// also sees the first, so causes precede effects.
func (l *Log) number(ctx context.Context, workspaceID id.ID) (more bool, err error) {
	err = l.db.Transact(ctx, func(tx *db.Tx) error {
		var (
			head, moved int64
			types       []string
			onNumbered  = func([]string) {}
		)
		Lock(tx, workspaceID)
		// The table is nearly empty whenever it is analyzed, but is full of dead rows, which only a plain index scan skips.
		tx.Queue(db.SQL("SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true), set_config('jit', 'off', true)"))
		tx.Queue(db.SQL(numberSQL, workspaceID).Scan(&head, &moved, &types))
		if l.Listener != nil {
			onNumbered = l.Listener(tx, workspaceID)
		}
		if f := l.feedOf(workspaceID); f != nil { // This saves the feed a round trip.
			var next []*Event
			tx.Queue(db.Into(&next, l.nextEvents(workspaceID, f)))
			tx.AfterCommit(func() { f.add(next) })
		}
		err := tx.Send(ctx)
		if more = moved == numberBatch; moved > 0 && err == nil {
			onNumbered(types)
			tx.AfterCommit(func() { l.bus.Notify(numbered, fmt.Sprint(workspaceID, " ", head)) })
		}
		return err
	})
	return more && err == nil, err
}

// numberAll numbers every committed event and returns the log's bounds, so that a caller reads their own writes.
func (l *Log) numberAll(ctx context.Context, workspaceID id.ID) (bounds, error) {
	var more bool
	err := l.db.NewRaw("SELECT EXISTS (SELECT FROM pending_events WHERE workspace_id = ?)", workspaceID).Scan(ctx, &more)
	for more {
		more, err = l.number(ctx, workspaceID)
	}
	if err != nil {
		return bounds{}, err
	}
	return l.bounds(ctx, workspaceID)
}

func (l *Log) bounds(ctx context.Context, workspaceID id.ID) (b bounds, err error) {
	err = db.Select[bounds](l.db, workspaceID).Scan(ctx, &b)
	return b, err
}
