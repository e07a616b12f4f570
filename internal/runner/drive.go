package runner

import (
	"context"
	"sync"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/client"
)

// drive runs a job, and carries out what people ask meanwhile. It offers the run the execution's messages if
// withMessages is set. When it returns, no process of the job is left, and no question of it will stay open.
func (e *execution) drive(driver agent.Driver, job agent.Job, withMessages bool) (summary string, err error) {
	running, end := context.WithCancel(e.live)
	h := &host{execution: e, running: running}
	var courier sync.WaitGroup
	defer func() {
		end()
		courier.Wait()
		h.asking.Lock()
		defer h.asking.Unlock()
	}()
	e.publishAttempts()
	run, err := driver.Start(e.live, job, h)
	if err != nil {
		return "", err
	}
	parcels := make(chan parcel)
	if withMessages {
		courier.Go(func() { e.carryMessages(running, parcels) })
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		summary, err = run.Wait()
	}()
	if reason := e.steer(run, parcels, done); reason != nil {
		e.outbox.liftLimit()
		run.Stop()
		<-done
		return "", reason // An agent that is stopped may well exit with status 0, so its own result does not count.
	}
	return summary, err
}

// steer makes all the calls to a run, since they must come one at a time. It returns nil once the run is done,
// or else the reason to stop it.
func (e *execution) steer(run agent.Run, parcels <-chan parcel, done <-chan struct{}) error {
	for paused, last := false, notHalted; ; {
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
			switch {
			case order == notHalted && paused:
				if err := run.Resume(); err != nil {
					return err
				}
				paused = false
			case order == notHalted, paused, order == haltedByBudget && last == order:
			default:
				paused = e.pause(run, order)
			}
			last = order
		}
	}
}

// pause halts the agent, or says why it cannot. If a pause's refusal is lost, the next order to halt repeats it.
// A budget cannot be declined: its question stays open while the agent goes on.
func (e *execution) pause(run agent.Run, why halt) (paused bool) {
	refusal := run.Pause()
	if refusal == nil {
		return true
	}
	if why == haltedByBudget {
		e.Message(agent.Message{Kind: agent.Text, Body: "The agent is past its budget and goes on, since it cannot be halted: " + refusal.Error()})
		return false
	}
	at := e.current.Load()
	if _, err := client.DeclinePause(e.live, at.api, at.ExecutionID, refusal.Error()); err != nil && !client.Over(err) {
		e.log.Warn("cannot decline a pause", "reason", err)
	}
	return false
}
