package task

import (
	"context"
	"fmt"
	"time"

	"github.com/errand/errand/internal/base/id"
)

const maxLeaseSeconds = 24 * 60 * 60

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

func (e *Execution) leaseEnd() time.Time { return orNever(e.LeaseExpiresAt) }

// handleLease fails an execution whose runner was silent for a whole lease in which it could have renewed.
func (s *Service) handleLease(ctx context.Context, executionID id.ID) error {
	return s.supervise(ctx, executionID, func(c *change) error {
		if !c.passed(c.run.leaseEnd()) {
			return nil
		}
		reachableSince, err := c.reachableSince(ctx)
		if err != nil {
			return err
		}
		if c.run.renewLease(reachableSince); !c.passed(c.run.leaseEnd()) {
			return nil
		}
		return c.finish(ctx, Failed, &Failure{
			Code:      "RUNNER_LOST",
			Message:   fmt.Sprintf("the runner was silent for %d seconds; check that it is running", c.run.LeaseSeconds),
			Retryable: true,
		})
	})
}
