package worker

import (
	"context"
	"encoding/json"
	"errors"
	"runtime/debug"
	"sync"

	"github.com/hibiken/asynq"

	"github.com/errand/errand/internal/job"
)

// processor runs the jobs that Asynq brings.
type processor struct {
	Config
	queues queues
	// underWay holds the generations of the jobs that this process is running.
	underWay sync.Map
}

// ProcessTask never fails, so that Asynq keeps nothing. A job that failed is still in the outbox.
func (p *processor) ProcessTask(ctx context.Context, t *asynq.Task) error {
	var j parcel
	defer func() {
		if cause := recover(); cause != nil {
			p.Log.ErrorContext(ctx, "a job panicked, and will run again",
				"kind", j.Kind, "subject", j.Subject, "in", p.backOff(ctx, j.Job), "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	err := json.Unmarshal(t.Payload(), &j)
	switch {
	case err != nil:
	case j.ReturnTo != "" && !p.Outbox.IsDue(j.Job):
		// This clock is behind. In the shared queue, the job could come here again and again.
		err = p.queues.add(ctx, j.ReturnTo, parcel{Job: j.Job})
	default:
		err = p.run(ctx, j.Job)
	}
	if err != nil {
		p.Log.WarnContext(ctx, "a job failed, and will run again", "kind", j.Kind, "subject", j.Subject, "in", p.backOff(ctx, j.Job), "error", err)
	}
	return nil
}

func (p *processor) run(ctx context.Context, j job.Job) error {
	handle := p.Handlers[j.Kind]
	if handle == nil {
		return errors.New("this worker does not know that kind; run a newer errand")
	}
	// A slow job is handed over again and again. Its copies would soon take every slot.
	if _, running := p.underWay.LoadOrStore(j.Generation, nil); running {
		return nil
	}
	defer p.underWay.Delete(j.Generation)
	return p.Outbox.Do(ctx, j, handle)
}
