package task

import (
	"context"
	"time"

	"github.com/errand/errand/internal/server/infra/db"
)

const (
	attendEvery = 2 * time.Second
	// absent is true, in SQL, when no server has attended for long enough to call it an outage.
	absent = "attendance.seen_at < clock_timestamp() - interval '5 seconds'"
)

// outageEnd returns the end of the API's last outage, or now if that goes on.
func (c *change) outageEnd(ctx context.Context) (end time.Time, err error) {
	err = c.NewRaw("SELECT coalesce((SELECT since FROM attendance WHERE NOT "+absent+"), ?)", c.Now).Scan(ctx, &end)
	return end, err
}

// reachableSince is outageEnd, but takes this process's own start for the end of one too short to be on record.
func (c *change) reachableSince(ctx context.Context) (time.Time, error) {
	end, err := c.outageEnd(ctx)
	return later(end, c.s.upSince), err
}

// Attend records, until ctx ends, that runners can renew their leases. Every process that serves
// the API runs it, so a gap in the record is an outage of all of them, or of the database.
func (s *Service) Attend(ctx context.Context) {
	ticker := time.NewTicker(attendEvery)
	defer ticker.Stop()
	for {
		_ = s.attend(ctx) // a failure leaves the gap that it should
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// attend takes two statements after an outage. The first may have waited through
// it, so only a time that is read after its answer can mark the outage's end.
func (s *Service) attend(ctx context.Context) error {
	var unbroken []bool
	err := s.db.NewRaw("UPDATE attendance SET seen_at = clock_timestamp() WHERE NOT "+absent+" RETURNING true").Scan(ctx, &unbroken)
	if err != nil || len(unbroken) > 0 {
		return err
	}
	return s.db.Transact(ctx, func(tx *db.Tx) error {
		var outages []int64 // none if this is the first start, or another server has ended the outage meanwhile
		err := tx.NewRaw("SELECT (extract(epoch FROM clock_timestamp() - seen_at) * 1e6)::bigint FROM attendance WHERE "+absent+" FOR UPDATE").
			Scan(ctx, &outages)
		if err == nil && len(outages) > 0 {
			err = discountOutage(ctx, tx, time.Duration(outages[0])*time.Microsecond)
		}
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `
			INSERT INTO attendance (since, seen_at) VALUES (?, clock_timestamp())
			ON CONFLICT (only_row) DO UPDATE SET since = EXCLUDED.since, seen_at = EXCLUDED.seen_at`, s.db.Now())
		return err
	})
}
