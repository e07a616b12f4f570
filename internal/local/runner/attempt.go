package runner

import (
	"context"
	"encoding/json"
	"os"
	"slices"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/client"
)

// attempt is the execution on the server under which work is reported. It changes when the work is carried over.
type attempt struct {
	client.Attempt
	api     *client.Client // with its secret
	earlier []client.Attempt
	// settled is closed once it has ended, and either a retry has taken its place or none will.
	settled chan struct{}
}

// enter makes the claim's latest attempt the current one.
func (e *execution) enter() {
	e.mu.Lock()
	defer e.mu.Unlock()
	last := len(e.Attempts) - 1
	e.current.Store(&attempt{
		Attempt: e.Attempts[last], api: e.bot.WithToken(e.Attempts[last].Secret),
		earlier: slices.Clone(e.Attempts[:last]), settled: make(chan struct{}),
	})
}

// call makes a call under the current attempt, and again under each retry that the work is carried over to meanwhile.
func (e *execution) call(ctx context.Context, call func(*attempt) error) error {
	for {
		at := e.current.Load()
		err := e.insist(ctx, func() error { return call(at) })
		if !client.Over(err) {
			return err
		}
		if !e.outlives(ctx, at) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return err
		}
	}
}

// outlives reports whether an attempt has ended and the work goes on under a retry. It waits until that is known.
func (e *execution) outlives(ctx context.Context, at *attempt) bool {
	select {
	case <-at.settled:
		return e.current.Load() != at
	default:
	}
	err := e.insist(ctx, func() error {
		_, err := client.RenewLease(ctx, at.api, at.ExecutionID)
		return err
	})
	if !client.Over(err) {
		return false
	}
	e.changed.ring() // The lease's holder reads the same, and settles it.
	select {
	case <-at.settled:
	case <-ctx.Done():
	}
	return e.current.Load() != at
}

// publishAttempts tells the agent's errand commands what to report under, since its environment cannot change.
// Once the work must stop, it removes the file, so that they wait for no retry.
func (e *execution) publishAttempts() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.live.Err() != nil {
		_ = os.Remove(e.attemptsFile())
		return
	}
	data, err := json.Marshal(e.Attempts) //nolint:gosec // The secrets are for the agent, and the file is private.
	if err == nil {
		err = atomicfile.Replace(e.attemptsFile(), data, atomicfile.Private)
	}
	if err != nil {
		e.log.Error("cannot tell the agent's errand commands of a retry", "reason", err)
	}
}
