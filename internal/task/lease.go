package task

import (
	"context"
	"fmt"
	"time"

	"github.com/errand/errand/internal/id"
)

const (
	maxLeaseSeconds = 24 * 60 * 60

	attendEvery = 2 * time.Second
	// absent is true, in SQL, when no server has attended for long enough to call it an outage.
	absent = "attendance.seen_at < clock_timestamp() - interval '5 seconds'"
)

// RenewLease extends an execution's lease, if it has one, by its length from now.
func (s *Service) RenewLease(ctx context.Context, executionID id.ID) (*Execution, error) {
	return s.report(ctx, executionID, func(c *change) error {
		c.run.renewLease(c.Now)
		return c.open()
	})
}

func (e *Execution) renewLease(from time.Time) {
	if e.LeaseSeconds != 0 {
		e.LeaseExpiresAt = new(from.Add(time.Duration(e.LeaseSeconds) * time.Second))
	}
}

func (e *Execution) leaseEnd() time.Time {
	if e.LeaseExpiresAt == nil {
		return time.Time{}
	}
	return *e.LeaseExpiresAt
}

// handleLease fails an execution whose runner was silent for a whole lease in which it could have renewed.
func (s *Service) handleLease(ctx context.Context, executionID id.ID) error {
	return s.supervise(ctx, executionID, func(c *change) error {
		if !c.passed(c.run.leaseEnd()) {
			return nil
		}
		var reachableSince time.Time
		err := c.NewRaw("SELECT greatest(?, coalesce((SELECT since FROM attendance WHERE NOT "+absent+"), ?))", s.upSince, c.Now).
			Scan(ctx, &reachableSince)
		if err != nil {
			return err
		}
		if c.run.renewLease(reachableSince); !c.passed(c.run.leaseEnd()) {
			return nil
		}
		return c.finish(ctx, Failed, &Failure{
			Code:      "RUNNER_LOST",
			Message:   fmt.Sprintf("the runner was silent for %d seconds; check that it is running, and restart the task", c.run.LeaseSeconds),
			Retryable: true,
		})
	})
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
	_, err = s.db.ExecContext(ctx, `
		INSERT INTO attendance (since, seen_at) VALUES (?, clock_timestamp())
		ON CONFLICT (only_row) DO UPDATE SET since = EXCLUDED.since, seen_at = EXCLUDED.seen_at`, s.db.Now())
	return err
}
