package store

import (
	"context"
	"time"

	"github.com/errand/errand/internal/server/infra/db"
)

const (
	heartbeatEvery = 2 * time.Second
	// inOutage is true, in SQL, when no server has sent a heartbeat for long enough to call it an outage.
	inOutage = "attendance.seen_at < clock_timestamp() - interval '5 seconds'"
)

// RunHeartbeat records, until ctx ends, that runners can reach the API. Every process that serves
// the API runs it, so a gap in the record is an outage of all of them, or of the database.
func (s *Store) RunHeartbeat(ctx context.Context) {
	ticker := time.NewTicker(heartbeatEvery)
	defer ticker.Stop()
	for {
		_ = s.heartbeat(ctx) // a failure leaves a gap, as it should
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// heartbeat takes a second step after an outage. The first statement may have been waiting all
// through the outage, so only a time that is read after its answer can mark the outage's end.
func (s *Store) heartbeat(ctx context.Context) error {
	var unbroken bool
	err := s.DB.Send(ctx, db.SQL("UPDATE attendance SET seen_at = clock_timestamp() WHERE NOT "+inOutage+" RETURNING true").Scan(&unbroken))
	if err != nil || unbroken {
		return err
	}
	return s.DB.Transact(ctx, func(tx *db.Tx) error {
		var outageMicros int64 // 0 if this is the first start, or if another server has ended the outage meanwhile
		measure := db.SQL("SELECT (extract(epoch FROM clock_timestamp() - seen_at) * 1e6)::bigint FROM attendance WHERE " + inOutage + " FOR UPDATE")
		if err := tx.Send(ctx, measure.Scan(&outageMicros)); err != nil {
			return err
		}
		if outageMicros > 0 {
			if err := discountOutage(ctx, tx, outageMicros); err != nil {
				return err
			}
		}
		tx.Queue(db.SQL(`INSERT INTO attendance (since, seen_at) VALUES ($1, clock_timestamp())
			ON CONFLICT (only_row) DO UPDATE SET since = EXCLUDED.since, seen_at = EXCLUDED.seen_at`, s.DB.Now()))
		return nil
	})
}

// discountOutage takes an outage that has just ended off the timeout clocks of the executions that were being worked on.
// The machine may have been asleep or off, together with their agents, so the time is not known to be work.
func discountOutage(ctx context.Context, tx *db.Tx, micros int64) error {
	const working = "begun_by IS NOT NULL AND working_since IS NOT NULL"
	return tx.Send(ctx,
		db.SQL("SELECT FROM tasks WHERE id IN (SELECT task_id FROM executions WHERE "+working+") ORDER BY position FOR NO KEY UPDATE"),
		db.SQL(`UPDATE executions SET working_since = least(working_since + $1::bigint * interval '1 microsecond', $2)
			WHERE working_since < $2 AND `+working, micros, tx.Now))
}
