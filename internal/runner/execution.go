package runner

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/agent/proctree"
	"github.com/errand/errand/internal/client"
)

// execution is the runner's side of one claimed execution.
type execution struct {
	*claim
	api     *client.Client // with the execution's secret
	outbox  *outbox
	changed *bell
	lease   time.Duration
	log     *slog.Logger
	orders  chan order // holds the latest order that drive has not taken
}

// order is what the server's state asks of the agent.
type order int

const (
	proceed order = iota
	halt
	end
)

func (r *Runner) newExecution(c *claim) (*execution, error) {
	outbox, err := openOutbox(c.outboxDir())
	if err != nil {
		return nil, err
	}
	return &execution{
		claim: c, api: r.api.WithToken(c.Secret), outbox: outbox, changed: r.changed, lease: r.cfg.Lease,
		log: r.cfg.Log.With("execution", c.ExecutionID), orders: make(chan order, 1),
	}, nil
}

// run holds the lease while work runs, and until the server has every report, of which work's result is the last.
// Only then is the claim forgotten.
func (e *execution) run(life lifetime, work func() error) {
	leased, release := context.WithCancel(life.reporting)
	var loops sync.WaitGroup
	defer loops.Wait()
	defer release()
	loops.Go(func() { e.holdLease(leased) })
	sent := make(chan error)
	go func() { sent <- e.send(life) }()

	e.finish(work())
	if err := <-sent; err != nil {
		e.log.Warn("reports are kept for the runner's next start", "reason", err)
		return
	}
	if err := e.remove(); err != nil {
		e.log.Error("cannot remove a finished claim", "reason", err)
	}
	e.changed.ring()
}

// holdLease renews the lease, and turns the status that comes back into orders, until the execution has ended.
func (e *execution) holdLease(ctx context.Context) {
	for ctx.Err() == nil {
		changed := e.changed.next()
		reply, err := client.RenewLease(ctx, e.api, e.ExecutionID)
		switch {
		case over(err), err == nil && reply.RenewLease.Execution.Status.Finished():
			e.give(end)
			return
		case err == nil && reply.RenewLease.Execution.Status == client.TaskStatusPaused:
			e.give(halt)
		case err == nil:
			e.give(proceed)
		case ctx.Err() == nil:
			e.log.Error("cannot renew the lease", "reason", err)
		}
		await(ctx, changed, min(e.lease/3, announceInterval))
	}
}

// give replaces an order that was not taken yet.
func (e *execution) give(o order) {
	select {
	case <-e.orders:
	default:
	}
	e.orders <- o
}

// over reports whether an error means that the execution has ended, or is gone with its task or its secret.
func over(err error) bool {
	return client.Is(err, client.Conflict, client.NotFound, client.Unauthenticated, client.Forbidden)
}

// drive runs the agent and carries out orders. When it returns, no process of the agent is left.
func (e *execution) drive(ctx context.Context, driver agent.Driver, job agent.Job) error {
	if err := e.awaitLeave(ctx); err != nil {
		return err
	}
	run, err := driver.Start(ctx, job, reporter{execution: e})
	if err != nil {
		return err
	}
	done := make(chan error)
	go func() {
		_, err := run.Wait()
		done <- err
	}()
	// An agent that is stopped may well exit with status 0, so its own result does not count.
	stop := func(reason error) error {
		e.outbox.liftLimit()
		run.Stop()
		<-done
		return reason
	}
	for paused := false; ; {
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return stop(errRunnerStopped)
		case o := <-e.orders:
			switch {
			case o == end:
				return stop(errEnded)
			case o == halt && !paused:
				paused = e.pause(ctx, run)
			case o == proceed && paused:
				if err := run.Resume(); err != nil {
					return stop(err)
				}
				paused = false
			}
		}
	}
}

// awaitLeave waits until the agent may start. The execution can be paused or stopped between the claim and now.
func (e *execution) awaitLeave(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return errRunnerStopped
		case o := <-e.orders:
			if o == proceed {
				return nil
			}
			if o == end {
				return errEnded
			}
		}
	}
}

// pause halts the agent, or tells the server why it cannot. If that is lost, the next order to halt repeats it.
func (e *execution) pause(ctx context.Context, run agent.Run) (paused bool) {
	refusal := run.Pause()
	if refusal == nil {
		return true
	}
	if _, err := client.DeclinePause(ctx, e.api, e.ExecutionID, refusal.Error()); err != nil && !over(err) {
		e.log.Warn("cannot decline a pause", "reason", err)
	}
	return false
}

// endLeftovers ends the processes that an earlier runner started for this execution.
func (e *execution) endLeftovers() {
	if err := proctree.End(e.ExecutionID); err != nil {
		e.log.Error("cannot end what the last runner left", "reason", err)
	}
}
