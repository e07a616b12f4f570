package eventlog

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/id"
)

// pruneBatch keeps each statement short, since it blocks the sequencer.
const pruneBatch = 5000

// Prune deletes the oldest events of every log, up to the first event that is not older than before.
func (l *Log) Prune(ctx context.Context, before time.Time) error {
	var workspaceIDs []id.ID
	if err := l.db.NewRaw("SELECT workspace_id FROM event_logs WHERE head > pruned_through").Scan(ctx, &workspaceIDs); err != nil {
		return err
	}
	for _, workspaceID := range workspaceIDs {
		for pruned := pruneBatch; pruned == pruneBatch; {
			err := l.db.NewRaw(`
				WITH oldest AS (
					SELECT seq, bool_and(at < ?1) OVER (ORDER BY seq) AS expired
					FROM events WHERE workspace_id = ?0 ORDER BY seq LIMIT ?2
				), gone AS (
					DELETE FROM events WHERE workspace_id = ?0 AND seq <= (SELECT max(seq) FROM oldest WHERE expired)
					RETURNING seq
				), marked AS (
					UPDATE event_logs SET pruned_through = greatest(pruned_through, (SELECT max(seq) FROM gone))
					WHERE workspace_id = ?0 AND EXISTS (SELECT FROM gone)
				)
				SELECT count(*) FROM gone`, workspaceID, before, pruneBatch).Scan(ctx, &pruned)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
