package eventlog

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

// Shift is how far Renumber moved each workspace's log.
type Shift map[id.ID]int64

// Renumber moves every log past all the numbers that were ever handed out, so that each earlier cursor has expired.
// A restored database needs it, or new events would take the numbers of those that were lost.
//
// Only the clock knows how far the lost log went. A log begins anew at the time in microseconds, which no earlier log
// has reached, not even one that was restored from the same backup: none grows by a million events a second.
func Renumber(ctx context.Context, tx *db.Tx) (Shift, error) {
	logs, err := db.All[bounds](ctx, tx.NewSelect().Model((*bounds)(nil)).Order("workspace_id").For("NO KEY UPDATE"))
	if err != nil {
		return nil, err
	}
	shift := Shift{}
	for _, b := range logs {
		shift[b.WorkspaceID] = max(tx.Now.UnixMicro(), b.Head+1) - b.PrunedThrough
		_, err := tx.ExecContext(ctx, `
			WITH moved AS (UPDATE events SET seq = seq + ?1 WHERE workspace_id = ?0)
			UPDATE event_logs SET head = head + ?1, pruned_through = pruned_through + ?1 WHERE workspace_id = ?0`,
			b.WorkspaceID, shift[b.WorkspaceID])
		if err != nil {
			return nil, err
		}
	}
	return shift, nil
}

// Apply returns the cursor that now stands where a stored one stood.
func (s Shift) Apply(workspaceID id.ID, cursor record.Cursor) (record.Cursor, error) {
	seq, err := parseCursor(workspaceID, cursor)
	return cursorAt(workspaceID, seq+s[workspaceID]), err
}
