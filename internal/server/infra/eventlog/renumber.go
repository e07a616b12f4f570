package eventlog

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

// Shift is how far Renumber moved each workspace's log.
type Shift map[id.ID]int64

// Renumber moves every log past all the numbers that were ever issued, so that every earlier cursor has expired. A
// restored database needs this, or new events would reuse the numbers of those that were lost.
//
// The database cannot know how far the lost log went, so each log restarts at the current time in microseconds. No
// earlier log has reached that number, not even one that was restored from the same backup, because none grows by a
// million events a second.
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

// Apply converts a cursor that was stored before the renumbering to the cursor of the same position after it.
func (s Shift) Apply(workspaceID id.ID, cursor record.Cursor) (record.Cursor, error) {
	seq, err := parseCursor(workspaceID, cursor)
	return cursorAt(workspaceID, seq+s[workspaceID]), err
}
