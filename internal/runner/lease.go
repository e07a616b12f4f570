package runner

import (
	"context"

	"github.com/errand/errand/internal/client"
)

// holdLease renews the lease, and passes on the status that comes back, until the execution has ended.
func (e *execution) holdLease(ctx context.Context) {
	for ctx.Err() == nil {
		changed := e.changed.next()
		reply, err := client.RenewLease(ctx, e.api, e.ExecutionID)
		switch {
		case over(err), err == nil && reply.RenewLease.Execution.Status.Finished():
			e.end(errEnded)
			return
		case err == nil:
			e.order(reply.RenewLease.Execution.Status == client.TaskStatusPaused)
		case ctx.Err() == nil:
			e.log.Error("cannot renew the lease", "reason", err)
		}
		await(ctx, changed, min(e.cfg.Lease/3, announceInterval))
	}
}

// order says whether the agent should be halted, in place of an order that was not taken yet.
func (e *execution) order(halt bool) {
	select {
	case <-e.halts:
	default:
	}
	e.halts <- halt
}

// awaitLeave waits until the execution may start something. It can be paused or stopped at any time after the claim.
func (e *execution) awaitLeave() error {
	for {
		changed := e.changed.next()
		var status client.TaskStatus
		err := e.insist(e.live, func() error {
			reply, err := client.RenewLease(e.live, e.api, e.ExecutionID)
			if err == nil {
				status = reply.RenewLease.Execution.Status
			}
			return err
		})
		switch {
		case e.live.Err() != nil:
			return context.Cause(e.live)
		case over(err), status.Finished():
			return errEnded
		case status != client.TaskStatusPaused:
			return err
		}
		await(e.live, changed, announceInterval)
	}
}
