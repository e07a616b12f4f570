package engine

import (
	"fmt"
	"time"

	"github.com/errand/errand/internal/base/id"
)

// RenewLease extends an execution's lease, if it has one, by its length from now.
func (c *Change) RenewLease(e *Execution) error {
	e.renewLease(c.Now)
	return e.RequireUnfinished()
}

func (e *Execution) renewLease(from time.Time) {
	if e.LeaseSeconds != 0 {
		e.LeaseExpiresAt = new(from.Add(time.Duration(e.LeaseSeconds) * time.Second))
	}
}

func (e *Execution) leaseEnd() time.Time { return timeOrZero(e.LeaseExpiresAt) }

// CheckLease fails an unfinished execution whose runner was silent for a whole lease. Leases do not expire during an API outage.
// upSince is when this process started, which may have ended an outage too short to be on record.
func (c *Change) CheckLease(e *Execution, upSince time.Time) error {
	if !c.isDue(e.leaseEnd()) {
		return nil
	}
	if e.renewLease(later(c.outageEnd(), upSince)); !c.isDue(e.leaseEnd()) {
		return nil
	}
	return c.finish(e, Failed, &Failure{
		Code:      "RUNNER_LOST",
		Message:   fmt.Sprintf("the runner was silent for %d seconds; check that it is running", e.LeaseSeconds),
		Retryable: true,
	})
}

// Heartbeat renews the lease of an execution that a runner holds. It reports whether the runner can go on without asking about it.
func (c *Change) Heartbeat(e *Execution, runnerID id.ID) (isUndisturbed bool) {
	if !e.HasActiveRunner() || e.RunnerID != runnerID {
		return false
	}
	e.renewLease(c.Now)
	return e.Status == InProgress && !e.IsHalted() && len(read(c, UnreadMessages, e.ID)) == 0
}
