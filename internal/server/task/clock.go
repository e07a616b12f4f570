package task

import (
	"context"
	"fmt"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
)

// resultGrace is how long after an outage a timeout that fell into it waits for a result which could not be sent.
const resultGrace = 10 * time.Second

// setClock runs the execution's clock while an agent works on it, and holds it otherwise.
func (e *Execution) setClock(now time.Time) {
	working := e.claimed() && (e.Status == InProgress || e.Status == PendingAction && e.CannotHalt)
	switch {
	case working && e.WorkingSince == nil:
		e.WorkingSince = &now
	case !working && e.WorkingSince != nil:
		e.WorkedMicros, e.WorkingSince = e.worked(now).Microseconds(), nil
	}
}

func (e *Execution) worked(now time.Time) time.Duration {
	worked := time.Duration(e.WorkedMicros) * time.Microsecond
	if e.WorkingSince != nil {
		worked += max(0, now.Sub(*e.WorkingSince)) // another server's clock may be ahead
	}
	return worked
}

// SecondsWorked returns how long an agent has worked on the execution, or nil if none took it.
func (s *Service) SecondsWorked(e *Execution) *int {
	if !e.claimed() {
		return nil
	}
	return new(int(e.worked(s.db.Now()) / time.Second))
}

// deadline is when the execution times out if it works on, or zero while its clock is held.
func (e *Execution) deadline() time.Time {
	if e.WorkingSince == nil {
		return time.Time{}
	}
	return e.WorkingSince.Add(time.Duration(e.TimeoutSeconds)*time.Second - e.worked(*e.WorkingSince))
}

// discountOutage takes an outage that has just ended off the clocks of the executions that were being worked on.
// The machine may have been asleep or off, with their agents, so the time is not known to be work.
func discountOutage(ctx context.Context, tx *db.Tx, length time.Duration) error {
	const working = "begun_by IS NOT NULL AND working_since IS NOT NULL"
	_, err := tx.ExecContext(ctx, "SELECT FROM tasks WHERE id IN (SELECT task_id FROM executions WHERE "+working+") ORDER BY position FOR NO KEY UPDATE")
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "UPDATE executions SET working_since = least(working_since + ?0 * interval '1 microsecond', ?1) WHERE working_since < ?1 AND "+working,
		length.Microseconds(), tx.Now)
	return err
}

func (s *Service) handleTimeout(ctx context.Context, executionID id.ID) error {
	return s.supervise(ctx, executionID, func(c *change) error {
		if deadline := c.run.deadline(); !c.passed(deadline) {
			c.resetTimer(timeoutJob, c.run.ID, time.Time{}, deadline) // an outage may have moved it
			return nil
		}
		outageEnd, err := c.outageEnd(ctx)
		if err != nil {
			return err
		}
		if end := outageEnd.Add(resultGrace); c.run.deadline().Before(outageEnd) && !c.passed(end) {
			c.setJob(timeoutJob, c.run.ID, end)
			return nil
		}
		return c.finish(ctx, TimedOut, &Failure{
			Code:    "TIMEOUT",
			Message: fmt.Sprintf("the agent did not finish within %d seconds of work; raise the task's timeoutSeconds", c.run.TimeoutSeconds),
		})
	})
}
