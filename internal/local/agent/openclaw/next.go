package openclaw

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/errand/errand/internal/local/agent"
)

const lostNotice = "OpenClaw does not have this session's conversation, so it has begun a fresh one. " +
	"It does not remember the earlier prompts; the files are as they were left."

// open reads the state of the conversation, and queues the job's prompts that the agent has not received.
func (r *run) open(ctx context.Context) error {
	if err := r.session.findAgent(ctx); err != nil {
		return err
	}
	if r.job.Retry || r.job.Conversation != "" {
		// A run that an earlier job could not end would continue alongside this one, and might receive its prompt. But
		// a run that the gateway never resumes must not block the session forever.
		if err := r.session.halt(ctx, r.session.readLatest); err != nil && !errors.Is(err, errRecovering) {
			return err
		}
	}
	past, err := r.session.readBack(ctx, func(m message) bool {
		id, ok := m.inputID()
		return !r.job.Retry || (ok && id == r.job.Prompt.ID)
	})
	if err != nil {
		return err
	}
	for _, m := range past.Messages {
		r.markDelivered(m)
	}
	switch {
	case len(past.Messages) == 0:
		if r.job.Conversation != "" {
			r.host.Message(agent.Message{Kind: agent.Text, Body: lostNotice})
		}
		if err := r.session.create(ctx, r.job.Dir); err != nil {
			return err
		}
		r.queue = []input{promptInput(r.job.Opening(), false)}
	case r.job.Retry && r.delivered[r.job.Prompt.ID]:
		r.queue = []input{cutOffInput()}
	default:
		r.queue = []input{promptInput(r.job.Prompt, false)}
	}
	for _, prompt := range r.job.Further {
		if r.delivered[prompt.ID] {
			r.host.Began(prompt.ID)
		} else {
			r.queue = append(r.queue, promptInput(prompt, true))
		}
	}
	return nil
}

// next returns the next input for the agent, waiting while a question is open. If nothing is left it returns nil, and
// the run accepts no more prompts.
func (r *run) next() (*input, error) {
	for r.ctx.Err() == nil {
		if in := r.dequeue(false); in != nil {
			return in, nil
		}
		settled, interrupted, err := r.awaitSettled()
		switch {
		case interrupted:
		case err != nil:
			return nil, &agent.Error{Message: fmt.Sprintf("cannot read the answers to OpenClaw's questions: %v", err), Retryable: true}
		case settled != nil:
			return new(answerInput(settled)), nil
		default:
			return r.dequeue(true), nil
		}
	}
	return nil, errStopped
}

func (r *run) dequeue(orEnd bool) *input {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.queue) == 0 {
		r.over = orEnd
		return nil
	}
	in := r.queue[0]
	r.queue = r.queue[1:]
	return &in
}

// awaitSettled is [agent.Host.NextSettled], but a new prompt or a pause interrupts it.
func (r *run) awaitSettled() (settled *agent.Settled, interrupted bool, err error) {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	told, returned := slices.Collect(maps.Keys(r.delivered)), make(chan struct{})
	go func() {
		defer close(returned)
		settled, err = r.host.NextSettled(ctx, told)
	}()
	select {
	case <-returned:
		return settled, false, err
	case <-r.queued:
	case reply := <-r.pauses:
		r.handlePause(reply)
	}
	cancel()
	<-returned
	return nil, true, nil
}
