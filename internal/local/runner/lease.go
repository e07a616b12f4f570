package runner

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/runner/internal/wait"
)

// lease keeps an execution claimed on the server, and knows under which attempt to report. If the lease expires while the
// runner is only cut off, the work is transferred to the server's retry: see transfer.go.
type lease struct {
	*scope
	current atomic.Pointer[attempt]
	// halts holds the server's latest answer to whether the agent should be halted, until the agent's run takes it.
	halts chan haltState
	// nothingToTransfer is set once the work has ended with no result that a retry could use.
	nothingToTransfer atomic.Bool
	// isWaiting is whether the execution was paused or had an open question, when the server was last asked.
	isWaiting atomic.Bool
	// confirmed is signalled by the runner's heartbeats.
	confirmed chan struct{}
	// messageAdded signals that a person may have sent the execution a message.
	messageAdded *wait.Signal
}

// attempt is an execution on the server, under which the work is reported.
type attempt struct {
	client.Attempt
	api *client.Client // with the attempt's secret
	// checkKey lets the runner report checks, which the secret alone does not.
	checkKey string
	// earlier has the attempts from which the work was transferred to this one.
	earlier []client.Attempt
	// ended is closed once the attempt has ended, and either a retry has replaced it or none will.
	ended chan struct{}
}

// haltState is whether an agent must be halted, and why.
type haltState int

const (
	notHalted haltState = iota
	haltedByPause
	// haltedByBudget also stands for the server's other questions, about a daily cap or a loop.
	haltedByBudget
)

func newLease(s *scope) *lease {
	l := &lease{scope: s, halts: make(chan haltState, 1), confirmed: make(chan struct{}, 1), messageAdded: wait.NewSignal()}
	l.useLatestAttempt()
	s.runner.transfers.add(l)
	return l
}

// useLatestAttempt makes the claim's latest attempt the current one.
func (l *lease) useLatestAttempt() {
	l.claim.WithLock(func() {
		all, last := l.claim.Attempts, len(l.claim.Attempts)-1
		l.current.Store(&attempt{
			Attempt: all[last], api: l.runner.bot.WithToken(all[last].Secret), earlier: slices.Clone(all[:last]), ended: make(chan struct{}),
			checkKey: l.claim.checkKeys[all[last].ExecutionID],
		})
	})
}

// confirm is for a heartbeat that has renewed the lease, and found nothing to act on.
func (l *lease) confirm() {
	if !l.isWaiting.Load() { // A lease that last heard of a pause or a question has to ask whether that has ended.
		signal(l.confirmed)
	}
}

// awaitRenewal returns when the lease has to ask the server itself: after a change, or if heartbeats stop confirming it.
func (l *lease) awaitRenewal(ctx context.Context, changed <-chan struct{}) {
	for timeout := l.runner.renewalInterval(); ; timeout = l.runner.renewalInterval() * 3 / 2 {
		select {
		case <-l.confirmed:
			continue
		case <-changed:
		case <-ctx.Done():
		case <-time.After(timeout):
			l.messageAdded.Broadcast() // in case its event was lost
		}
		return
	}
}

// keepRenewing renews the lease until ctx ends, and passes on whether the agent should be halted.
// It stops the work once the attempt has ended on the server and there is no retry to transfer it to.
func (l *lease) keepRenewing(ctx context.Context) {
	for ctx.Err() == nil {
		changed, at := l.runner.changed.Next(), l.current.Load()
		reply, err := client.RenewLease(ctx, at.api, at.ExecutionID)
		switch {
		case client.Over(err):
			if l.transferToRetry(ctx, at) {
				close(at.ended)
				continue
			}
			if ctx.Err() == nil {
				l.runner.transfers.remove(l)
				l.stopWork(errEnded)
				close(at.ended)
			}
			return
		case err == nil:
			l.setHalt(reply.RenewLease.Execution.Status, reply.RenewLease.Execution.IsHalted)
		case ctx.Err() == nil:
			l.log.Error("cannot renew the lease", "reason", err)
		}
		l.awaitRenewal(ctx, changed)
	}
}

// setHalt puts the server's state in halts, in place of any that has not been taken.
func (l *lease) setHalt(status client.TaskStatus, isHalted bool) {
	l.isWaiting.Store(isHalted || status != client.TaskStatusInProgress)
	select {
	case <-l.halts:
	default:
	}
	switch {
	case status == client.TaskStatusPaused:
		l.halts <- haltedByPause
	case isHalted:
		l.halts <- haltedByBudget
	default:
		l.halts <- notHalted
	}
}

// waitUntilNotHalted comes before starting any program, since an execution can be paused or stopped right after its claim.
func (l *lease) waitUntilNotHalted() error {
	for {
		changed := l.runner.changed.Next()
		var halted bool
		err := l.call(l.work, func(at *attempt) error {
			reply, err := client.RenewLease(l.work, at.api, at.ExecutionID)
			halted = err == nil && reply.RenewLease.Execution.IsHalted
			return err
		})
		switch {
		case l.work.Err() != nil:
			return context.Cause(l.work)
		case client.Over(err):
			return errEnded
		case !halted:
			return err
		}
		wait.For(l.work, changed, heartbeatInterval)
	}
}

// call makes an idempotent call under the current attempt, and again under each retry that the work is transferred to meanwhile.
func (l *lease) call(ctx context.Context, call func(*attempt) error) error {
	for {
		at := l.current.Load()
		err := retryServerErrors(ctx, l.log, func() error { return call(at) })
		if !client.Over(err) {
			return err
		}
		if !l.wasTransferred(ctx, at) {
			return cmp.Or(ctx.Err(), err)
		}
	}
}

// wasTransferred reports whether an attempt has ended and the work continues under a retry. It waits until that is known.
func (l *lease) wasTransferred(ctx context.Context, at *attempt) bool {
	select {
	case <-at.ended:
		return l.current.Load() != at
	default:
	}
	err := retryServerErrors(ctx, l.log, func() error {
		_, err := client.RenewLease(ctx, at.api, at.ExecutionID)
		return err
	})
	if !client.Over(err) {
		return false
	}
	l.runner.changed.Broadcast() // This wakes keepRenewing, which gets the same error and closes at.ended.
	select {
	case <-at.ended:
	case <-ctx.Done():
	}
	return l.current.Load() != at
}

// publishAttempts writes the attempts to a file for the agent's errand commands, since its environment cannot change.
// Once the work must stop it removes the file, so that those commands do not wait for a retry.
func (l *lease) publishAttempts() {
	l.claim.WithLock(func() {
		if l.work.Err() != nil {
			_ = os.Remove(l.claim.attemptsFile())
		} else if err := statefile.Write(l.claim.attemptsFile(), l.claim.Attempts); err != nil {
			l.log.Error("cannot tell the agent's errand commands of a retry", "reason", err)
		}
	})
}
