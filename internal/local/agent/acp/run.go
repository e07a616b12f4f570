package acp

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/local/agent"
)

var errStopped = errors.New("it was stopped")

// run is one job. One goroutine talks to the agent and reports what it does, in order.
type run struct {
	client          *client
	job             agent.Job
	host            *agent.OpenQuestions
	pendingRequests pendingRequests
	done            chan struct{}
	// alwaysAllowed holds the tool uses, each with its exact command, to which a person answered "always".
	alwaysAllowed sync.Map
	// denied is the one-line summary of the latest call that was denied in this turn, or nil.
	denied atomic.Pointer[string]

	// Only the run's own goroutine uses these until done is closed.
	journal    *journal
	textStream textStream
	steps      steps
	usageMeter usageMeter
	calls      map[sdk.ToolCallId]*toolCall
	acted      bool           // the agent has sent text or called a tool in this turn
	noteCounts map[string]int // how often each note has been sent as a turn
	signals    turnSignals
	failure    error

	changed *sync.Cond // its lock guards the rest
	session sdk.SessionId
	queue   []turn
	taking  bool // Send is waiting for its prompt
	ending  bool
	stopped bool
}

// Start implements [agent.Driver].
func (d *Driver) Start(_ context.Context, job agent.Job, host agent.Host) (agent.Run, error) {
	c, err := d.connect(job)
	if err != nil {
		return nil, err
	}
	r := &run{
		client: c, job: job, host: agent.TrackQuestions(job, host), done: make(chan struct{}), changed: sync.NewCond(&sync.Mutex{}),
		journal: readJournal(job), textStream: textStream{host: host}, steps: steps{host: host}, calls: map[sdk.ToolCallId]*toolCall{},
		noteCounts: map[string]int{},
	}
	r.usageMeter = usageMeter{host: host, journal: r.journal}
	go r.work()
	return r, nil
}

func (r *run) work() {
	defer close(r.done)
	err := r.runTurns()
	r.locked(func() {
		if r.ending = true; r.stopped {
			err = &agent.Error{Message: r.client.name + " was stopped"}
		}
	})
	r.client.close()
	r.failure = r.client.explain(err)
}

func (r *run) runTurns() error {
	if err := r.client.initialize(); err != nil {
		return err
	}
	session, turns, err := r.open()
	if err != nil {
		return err
	}
	if err := r.requireCodexMode(session); err != nil {
		return err
	}
	if err := r.chooseModel(session); err != nil {
		return err
	}
	if notes := r.journal.takeNotes(); notes != "" { // An earlier attempt ended before it could send them.
		turns[0].preface += notes + "\n\n"
	}
	r.locked(func() { r.session, r.queue = session, slices.Concat(turns, r.queue) })
	r.client.handle = r.handle
	r.job.Sandbox.TakeNotice() // Discard it: requests that were blocked so far came from the agent's startup, not from its model.
	for next, ok := r.nextTurn(); ok; next, ok = r.nextTurn() {
		if err := r.runTurn(next); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) locked(do func()) {
	r.changed.L.Lock()
	defer r.changed.L.Unlock()
	do()
	r.changed.Signal()
}

func (r *run) Wait() (summary string, err error) {
	<-r.done
	if r.failure != nil {
		return "", r.failure
	}
	return r.textStream.last, nil
}

// Pause suspends the whole process tree, since ACP itself can only cancel a turn.
func (r *run) Pause() (err error) {
	r.locked(func() {
		if !r.ending && !r.paused() {
			if err = r.client.Pause(); err == nil {
				r.client.pauses.Add(1)
			}
		}
	})
	return err
}

func (r *run) Resume() (err error) {
	r.locked(func() {
		if r.paused() {
			r.client.pauses.Add(1)
			err = r.client.Resume()
		}
	})
	return err
}

func (r *run) paused() bool { return r.client.pauses.Load()%2 == 1 }

// Stop cancels the turn first, so that the agent can save it and report its usage. A paused agent is ended at once, so
// that it does no more work.
func (r *run) Stop() {
	r.locked(func() {
		if !r.ending && r.session != "" {
			r.client.notify(sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: r.session})
		}
		r.stopped, r.ending = r.stopped || !r.ending, true
		if r.paused() || r.session == "" {
			r.client.Stop()
		}
	})
	r.client.StopSoon()
	r.pendingRequests.withdrawAll()
}
