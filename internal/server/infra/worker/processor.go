package worker

import (
	"context"
	"encoding/json"
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"github.com/hibiken/asynq"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/job"
)

var errPanicked = errors.New("the job panicked")

// processor runs the jobs that Asynq delivers.
type processor struct {
	Config
	queues queues
	// underWay holds the generations of the jobs that this process is running.
	underWay sync.Map

	// runs is read-locked by each run, and write-locked when the processor stops.
	runs sync.RWMutex
	// lifetime is the context of runs. Asynq's own context would cancel a healthy run whenever Redis is down for longer
	// than a lease.
	lifetime context.Context //nolint:containedctx // runs outlive the context of the task that brought them
}

// start returns the function that stops the processor: it refuses new runs, waits a while for those in progress, and
// then cancels them.
func (p *processor) start(ctx context.Context) (stop func()) {
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p.lifetime = lifetime
	return func() {
		defer cancel()
		defer time.AfterFunc(shutdownTimeout, cancel).Stop()
		p.runs.Lock()
	}
}

// ProcessTask runs a job. It never returns an error, so that Asynq does not keep the task. A job that failed or was
// refused is still in the outbox.
func (p *processor) ProcessTask(_ context.Context, t *asynq.Task) error {
	var j envelope
	do, apart := p.run, false
	switch err := json.Unmarshal(t.Payload(), &j); {
	case err != nil:
		do = func(context.Context, job.Job) error { return err }
	case j.ReturnTo != "" && !p.Outbox.IsDue(j.Job):
		// This worker's clock is behind. Return the job to its relay's own queue, since the shared queue could deliver
		// it here again and again.
		do = func(ctx context.Context, due job.Job) error { return p.queues.add(ctx, j.ReturnTo, envelope{Job: due}) }
	default:
		apart = p.Outgoing[j.Kind] != nil
	}
	if !p.runs.TryRLock() {
		return nil
	}
	run := func() { //nolint:contextcheck // see lifetime
		defer p.runs.RUnlock()
		ctx, cancel := context.WithTimeout(p.lifetime, jobTimeout)
		defer cancel()
		p.attempt(ctx, j.Job, do)
	}
	if apart {
		go run()
	} else {
		run()
	}
	return nil
}

// attempt runs a job. If the job fails or panics, it logs that and delays the next run.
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
	// A slow job is handed over again and again. Its copies would soon take every concurrency slot.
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
