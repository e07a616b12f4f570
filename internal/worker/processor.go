package worker

import (
	"context"
	"encoding/json"
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"github.com/hibiken/asynq"

	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/job"
)

var errPanicked = errors.New("the job panicked")

// processor runs the jobs that Asynq brings.
type processor struct {
	Config
	queues queues
	// underWay holds the generations of the jobs that this process is running.
	underWay sync.Map

	// outgoing are the runs that have left their slots. They end with lifetime.
	outgoing sync.WaitGroup
	lifetime context.Context //nolint:containedctx // they outlive the context of the task that brought them
}

// start returns a function that waits a while for the outgoing runs, and then ends them.
func (p *processor) start(ctx context.Context) (stop func()) {
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p.lifetime = lifetime
	return func() {
		defer cancel()
		defer time.AfterFunc(shutdownTimeout, cancel).Stop()
		p.outgoing.Wait()
	}
}

// ProcessTask never fails, so that Asynq keeps nothing. A job that failed is still in the outbox.
func (p *processor) ProcessTask(ctx context.Context, t *asynq.Task) error {
	var j parcel
	switch err := json.Unmarshal(t.Payload(), &j); {
	case err != nil:
		p.attempt(ctx, j.Job, func(context.Context, job.Job) error { return err })
	case j.ReturnTo != "" && !p.Outbox.IsDue(j.Job):
		// This clock is behind. In the shared queue, the job could come here again and again.
		p.attempt(ctx, j.Job, func(ctx context.Context, due job.Job) error { return p.queues.add(ctx, j.ReturnTo, parcel{Job: due}) })
	case p.Outgoing[j.Kind] != nil:
		p.outgoing.Go(func() { //nolint:contextcheck // see lifetime
			ctx, cancel := context.WithTimeout(p.lifetime, jobTimeout)
			defer cancel()
			p.attempt(ctx, j.Job, p.run)
		})
	default:
		p.attempt(ctx, j.Job, p.run)
	}
	return nil
}

// attempt logs a job that fails or panics, and puts off its next run.
func (p *processor) attempt(ctx context.Context, j job.Job, do func(context.Context, job.Job) error) {
	defer func() {
		if cause := recover(); cause != nil {
			p.Log.ErrorContext(ctx, "a job panicked, and will run again",
				"kind", j.Kind, "subject", j.Subject, "in", p.backOff(ctx, j), "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	if err := do(ctx, j); err != nil {
		p.Log.WarnContext(ctx, "a job failed, and will run again", "kind", j.Kind, "subject", j.Subject, "in", p.backOff(ctx, j), "error", err)
	}
}

func (p *processor) run(ctx context.Context, j job.Job) error {
	// A slow job is handed over again and again. Its copies would soon take every slot.
	if _, running := p.underWay.LoadOrStore(j.Generation, nil); running {
		return nil
	}
	defer p.underWay.Delete(j.Generation)

	began, err := time.Now(), errPanicked
	if p.Observe != nil {
		defer func() { p.Observe(j.Kind, time.Since(began), err) }()
	}
	err = p.Outbox.Do(ctx, j, p.handler(j.Kind))
	return err
}

func (p *processor) handler(kind job.Kind) job.Handler {
	if handle := p.Handlers[kind]; handle != nil {
		return handle
	}
	if handle := p.Outgoing[kind]; handle != nil {
		return handle
	}
	return func(context.Context, id.ID) error {
		return errors.New("this worker does not know that kind; run a newer errand")
	}
}
