package openclaw

import (
	"context"
	"fmt"
	"sync"

	"github.com/errand/errand/internal/local/agent"
)

// run is one job. Unless marked otherwise, its fields belong to the goroutine that runs loop. The methods of
// [agent.Run] only send requests to that goroutine.
type run struct {
	job      agent.Job
	host     agent.Host
	session  *session
	progress progress
	// seen holds the transcript entries that need no report, and delivered holds the inputs that the agent has received.
	seen, delivered map[string]bool
	announced       bool

	// ctx is cancelled by Stop.
	ctx     context.Context
	stop    context.CancelFunc
	pauses  chan chan error
	resumes chan struct{}
	queued  chan struct{} // signalled when a prompt is queued
	// done is closed once err is set.
	done chan struct{}
	err  error

	mu    sync.Mutex // guards the rest, and is held while a prompt is taken
	queue []input
	over  bool
}

func newRun(s *session, job agent.Job, host agent.Host) *run {
	r := &run{
		job: job, host: host, session: s, progress: progress{host: host, calls: map[string]int{}},
		seen: map[string]bool{}, delivered: map[string]bool{},
		pauses: make(chan chan error), resumes: make(chan struct{}, 1), queued: make(chan struct{}, 1), done: make(chan struct{}),
	}
	r.ctx, r.stop = context.WithCancel(context.Background())
	return r
}

func (r *run) loop() {
	defer close(r.done)
	defer r.session.close()
	defer r.stop()
	err := r.work()
	if err != nil && r.ctx.Err() != nil {
		err = errStopped
	}
	r.mu.Lock()
	r.over = true
	r.mu.Unlock()
	if err == nil && !r.progress.usedTools {
		return // Only a tool can leave something running.
	}
	if err := r.halt(); err != nil {
		r.host.Message(agent.Message{Kind: agent.Text, Body: r.session.haltError(err).Error()})
	}
	r.err = failureOf(err)
}

func (r *run) work() error {
	for {
		in, err := r.next()
		if in == nil {
			return err
		}
		if in.further {
			r.host.Began(in.id)
		}
		if err := r.runTurn(*in); err != nil {
			return err
		}
	}
}

// halt stops everything that the agent is doing, and reports what it has done.
func (r *run) halt() error {
	if err := r.session.halt(context.WithoutCancel(r.ctx), r.catchUp); err != nil {
		return err
	}
	r.progress.abandonCalls()
	return nil
}

// handlePause answers a request to pause. It returns when the run is resumed or stopped.
func (r *run) handlePause(reply chan<- error) {
	if err := r.halt(); err != nil {
		reply <- fmt.Errorf("cannot halt OpenClaw: %w", err)
		return
	}
	for {
		select {
		case <-r.resumes: // Discard a resume from before this pause.
		default:
		}
		reply <- nil
		select {
		case reply = <-r.pauses:
		case <-r.resumes:
			return
		case <-r.ctx.Done():
			return
		}
	}
}

func (r *run) Wait() (string, error) {
	<-r.done
	if r.err != nil {
		return "", r.err
	}
	return r.progress.lastText, nil
}

// Send queues a prompt for the end of the turn. Merging it into the turn would blur which prompt changed what.
func (r *run) Send(take func() (agent.Prompt, error)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over || r.ctx.Err() != nil {
		return agent.ErrNoMorePrompts
	}
	prompt, err := take()
	if err != nil {
		return err
	}
	r.queue = append(r.queue, promptInput(prompt, true))
	trySend(r.queued, struct{}{})
	return nil
}

// Pause aborts the turn, since the gateway cannot suspend one. After Resume, the agent is told to continue where it stopped.
func (r *run) Pause() error {
	reply := make(chan error, 1)
	select {
	case r.pauses <- reply:
		return <-reply
	case <-r.done:
		return nil
	}
}

func (r *run) Resume() error {
	trySend(r.resumes, struct{}{})
	return nil
}

func (r *run) Stop() { r.stop() }
