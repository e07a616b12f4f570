package job

import (
	"context"
	"fmt"
	"time"

	"github.com/errand/errand/internal/server/infra/db"
)

const (
	// fairShare is how many due jobs of one workspace and kind stay out of the backlog.
	fairShare = 8
	// backlogBatch is the most jobs that one statement moves to the backlog.
	backlogBatch = 10_000
)

// Each workspace and kind numbers its jobs from the turn that is being served, so a newcomer does not wait for the others' whole backlogs.
var fillBacklogSQL = fmt.Sprintf(`WITH due AS (
		SELECT ctid, workspace_id, kind, hand_over_at FROM jobs WHERE turn IS NULL AND hand_over_at <= ?
		ORDER BY hand_over_at LIMIT %d FOR UPDATE SKIP LOCKED
	), ranked AS (
		SELECT ctid, row_number() OVER (PARTITION BY workspace_id, kind ORDER BY hand_over_at) - %d AS place FROM due
	)
	UPDATE jobs SET turn = place + (SELECT coalesce(min(turn), 0) FROM jobs)
	FROM ranked WHERE jobs.ctid = ranked.ctid AND place > 0 AND %s`, backlogBatch, fairShare, db.Unflushed)

var takeBacklogSQL = takeSQL("turn IS NOT NULL", "turn")

// fillBacklog moves the due jobs that are beyond their fair share out of the way of the others.
func (o *Outbox) fillBacklog(ctx context.Context, now time.Time) error {
	_, err := o.db.ExecContext(ctx, fillBacklogSQL, now)
	return err
}

func (r relay) relayBacklog(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.hasBacklog:
		}
		jobs, err := r.take(ctx, takeBacklogSQL, r.db.Now())
		if len(jobs) > 0 {
			if err = r.enqueueBacklog(ctx, jobs); err == nil {
				r.hasBacklog.Send()
			}
		}
		r.warn(ctx, err)
	}
}
