package openclaw

import (
	"context"
	"fmt"
	"sync"

	"github.com/errand/errand/internal/local/agent"
)

// run is one job. All that is not marked otherwise belongs to the goroutine of live, which the methods of [agent.Run]
// only ask.
type run struct {
	job      agent.Job
	host     agent.Host
	session  *session
	progress progress
	// seen has the transcript's entries that need no report, and heard the inputs that the agent has.
	seen, heard map[string]bool
	announced   bool

	// ctx ends with a stop.
	ctx     context.Context
	stop    context.CancelFunc
	pauses  chan chan error
	resumes chan struct{}
	queued  chan struct{} // holds a wake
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
		seen: map[string]bool{}, heard: map[string]bool{},
		pauses: make(chan chan error), resumes: make(chan struct{}, 1), queued: make(chan struct{}, 1), done: make(chan struct{}),
	}
	r.ctx, r.stop = context.WithCancel(context.Background())
	return r
}

func (r *run) live() {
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
		return // Only a tool can leave something at work.
	}
	if err := r.halt(); err != nil {
		r.host.Message(agent.Message{Kind: agent.Text, Body: r.session.notHalted(err).Error()})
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
		if err := r.converse(*in); err != nil {
			return err
		}
	}
}

// halt ends all that the agent is doing, and reports what it had done.
func (r *run) halt() error {
	if err := r.session.halt(context.WithoutCancel(r.ctx), r.catchUp); err != nil {
		return err
	}
	r.progress.abandonCalls()
	return nil
}

// hold answers a request to pause. It returns when the agent may go on, or is stopped.
func (r *run) hold(reply chan<- error) {
	if err := r.halt(); err != nil {
		reply <- fmt.Errorf("cannot halt OpenClaw: %w", err)
		return
	}
	for {
		select {
		case <-r.resumes: // It came before this pause.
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
	return r.progress.said, nil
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
	offer(r.queued, struct{}{})
	return nil
}

// Pause aborts the turn, since the gateway cannot suspend one. The agent is later told to go on from where it was.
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
	offer(r.resumes, struct{}{})
	return nil
}

func (r *run) Stop() { r.stop() }
