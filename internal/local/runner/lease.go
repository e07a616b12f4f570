package runner

import (
	"context"
	"time"

	"github.com/errand/errand/internal/client"
)

// halt is why an agent must stand still, if it must.
type halt int

const (
	notHalted halt = iota
	haltedByPause
	haltedByBudget
)

func (e *execution) renewalInterval() time.Duration { return min(e.cfg.Lease/3, announceInterval) }

// holdLease renews the lease, and passes on the status that comes back, until the work has no attempt left.
func (e *execution) holdLease(ctx context.Context) {
	for ctx.Err() == nil {
		changed, at := e.changed.next(), e.current.Load()
		reply, err := client.RenewLease(ctx, at.api, at.ExecutionID)
		switch {
		case client.Over(err):
			if e.carryOver(ctx, at) {
				close(at.settled)
				continue
			}
			if ctx.Err() == nil {
				e.carriers.leave(e)
				e.end(errEnded)
				close(at.settled)
			}
			return
		case err == nil:
			e.order(reply.RenewLease.Execution.Status, reply.RenewLease.Execution.IsHalted)
		case ctx.Err() == nil:
			e.log.Error("cannot renew the lease", "reason", err)
		}
		await(ctx, changed, e.renewalInterval())
	}
}

// order says whether the agent should be halted, in place of an order that was not taken yet.
func (e *execution) order(status client.TaskStatus, isHalted bool) {
	select {
	case <-e.halts:
	default:
	}
	switch {
	case status == client.TaskStatusPaused:
		e.halts <- haltedByPause
	case isHalted:
		e.halts <- haltedByBudget
	default:
		e.halts <- notHalted
	}
}

// awaitLeave waits until the execution may start something. It can be halted or stopped at any time after the claim.
func (e *execution) awaitLeave() error {
	for {
		changed := e.changed.next()
		var halted bool
		err := e.call(e.live, func(at *attempt) error {
			reply, err := client.RenewLease(e.live, at.api, at.ExecutionID)
			halted = err == nil && reply.RenewLease.Execution.IsHalted
			return err
		})
		switch {
		case e.live.Err() != nil:
			return context.Cause(e.live)
		case client.Over(err):
			return errEnded
		case !halted:
			return err
		}
		await(e.live, changed, announceInterval)
	}
}
