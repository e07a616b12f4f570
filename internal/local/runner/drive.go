package runner

import (
	"context"
	"sync"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

// drive runs a job, and carries out what people ask meanwhile. It offers the run the execution's messages if
// withMessages is set. When it returns, no process of the job is left, and no question of it will stay open.
func (e *execution) drive(driver agent.Driver, job agent.Job, withMessages bool) (summary string, err error) {
	running, end := context.WithCancel(e.live)
	h := &host{execution: e, running: running}
	var helpers sync.WaitGroup
	defer func() {
		end()
		helpers.Wait()
		h.closeSandbox()
		h.asking.Lock()
		defer h.asking.Unlock()
	}()
	e.publishAttempts()
	e.recorder.resume(idleBeforeRetry)
	if err := h.openSandbox(driver, &job); err != nil {
		return "", err
	}
	job.Masker = e.maskerFor(job)
	h.tools = e.watchTools(driver, job)
	helpers.Go(func() { e.stayAlive(running) })
	run, err := driver.Start(e.live, job, h)
	if err != nil {
		return "", err
	}
	helpers.Go(h.guardRepositories)
	parcels := make(chan parcel)
	if withMessages {
		helpers.Go(func() { e.carryMessages(running, parcels) })
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		summary, err = run.Wait()
	}()
	if reason := e.steer(run, parcels, done); reason != nil {
		e.outbox.liftLimit()
		e.recorder.resume(idlePaused) // A stop wakes the agent, which may then clean up.
		run.Stop()
		<-done
		return "", reason // An agent that is stopped may well exit with status 0, so its own result does not count.
	}
	return summary, err
}

// steer makes all the calls to a run, since they must come one at a time. It returns nil once the run is done,
// or else the reason to stop it.
func (e *execution) steer(run agent.Run, parcels <-chan parcel, done <-chan struct{}) error {
	var declined *attempt // the one that knows that the agent cannot halt for the budget question which is open
	for paused := false; ; {
		due := parcels
		if paused {
			due = nil
		}
		select {
		case <-done:
			return nil
		case <-e.live.Done():
			return context.Cause(e.live)
		case p := <-due:
			p.result <- run.Send(func() (agent.Prompt, error) { return e.take(p) })
		case order := <-e.halts:
			if order != haltedByBudget {
				declined = nil
			}
			switch at := e.current.Load(); {
			case order == notHalted && paused:
				e.recorder.resume(idlePaused)
				if err := run.Resume(); err != nil {
					return err
				}
				paused = false
			case order == notHalted, paused, declined == at:
			default:
				refusal := run.Pause()
				if paused = refusal == nil; paused {
					e.recorder.suspend(idlePaused)
				} else if e.decline(at, refusal) && order == haltedByBudget {
					declined = at
				}
			}
		}
	}
}

// decline tells the server that the agent goes on, so that its timeout does too. It reports whether the server has
// heard. If not, the next order to halt repeats it.
func (e *execution) decline(at *attempt, refusal error) bool {
	_, err := client.DeclinePause(e.live, at.api, at.ExecutionID, e.masker.Mask(refusal.Error()))
	if err != nil && !client.Over(err) {
		e.log.Warn("cannot decline a pause", "reason", err)
	}
	return err == nil
}
