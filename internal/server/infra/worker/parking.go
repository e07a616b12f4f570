package worker

import (
	"context"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/wake"
)

// enqueued is sent, with the name of a queue, when a job has been put in it.
const enqueued wake.Topic = "queue"

// parkFor bounds what a lost wake can cost. Only another process's can be lost, and its relay repeats it as soon.
const parkFor = job.HandOverAgainAfter

// parking turns Asynq's polling into waiting. When its dequeue script finds nothing, this
// Redis hook waits until a job is enqueued and runs the script again, so a job starts at once and
// an idle worker costs next to nothing. It relies on the script's keys, which a test pins.
type parking struct {
	pendingKey string
	woken      wake.Signal
	stopped    <-chan struct{}
}

// pendingKey names the list in which Asynq keeps a queue's waiting jobs.
func pendingKey(queue string) string { return "asynq:{" + queue + "}:pending" }

func newParking(ctx context.Context, queue string, bus *wake.Bus) *parking {
	p := &parking{pendingKey: pendingKey(queue), woken: wake.NewSignal(), stopped: ctx.Done()}
	bus.Listen(enqueued, func(name string) {
		if name == queue {
			p.woken.Send()
		}
	})
	return p
}

func (p *parking) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		// Any failure parks too, or Asynq would spin while Redis is down. A script that is not loaded yet is sent next.
		if err != nil && p.isDequeue(cmd) && !redis.HasErrorPrefix(err, "NOSCRIPT") && p.park() {
			return next(ctx, cmd) // Asynq would first sleep for a millisecond
		}
		return err
	}
}

// isDequeue recognises EVALSHA script 4 pending paused active lease.
func (p *parking) isDequeue(cmd redis.Cmder) bool {
	args := cmd.Args()
	return strings.HasPrefix(cmd.Name(), "eval") && len(args) > 4 &&
		args[3] == p.pendingKey && args[4] == strings.TrimSuffix(p.pendingKey, "pending")+"paused"
}

// park reports whether it was woken for a job.
func (p *parking) park() bool {
	timer := time.NewTimer(parkFor)
	defer timer.Stop()
	select {
	case <-p.woken:
		return true
	case <-p.stopped:
	case <-timer.C:
	}
	return false
}

func (*parking) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*parking) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}
