package worker

import (
	"context"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/wake"
)

// enqueued is the topic that is notified, with a queue's name, when a job has been added to it.
const enqueued wake.Topic = "queue"

// parkFor limits the delay that a lost wake-up causes. Only another process's wake-up can be lost, and its relay
// repeats it after the same time.
const parkFor = job.HandOverAgainAfter

// parking is a Redis hook that turns Asynq's polling into blocking. When Asynq's dequeue script finds nothing, the hook
// waits ("parks") until a job is enqueued, and runs the script again. A job therefore starts at once, and an idle
// worker costs almost nothing. The hook relies on the script's keys, which a test checks.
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
		// Park on any failure too, or Asynq would spin while Redis is down. The exception is a script that is not
		// loaded yet, which the client sends next.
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

// park waits for a job to be enqueued, and reports whether one was.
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
