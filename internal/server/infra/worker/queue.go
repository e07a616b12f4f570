package worker

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/wake"
)

const (
	// longLine is the number of waiting jobs at which a relay takes no more from the outbox.
	longLine = 50
	// measureLineEvery is how often a relay that waits for the line to shorten looks at it.
	measureLineEvery = 20 * time.Millisecond
)

// parcel is a job on its way through Asynq.
type parcel struct {
	job.Job
	// ReturnTo is the own queue of the worker whose clock found the job due. It is empty once the job has been returned.
	ReturnTo string `json:",omitempty"`
}

// queues are the two Asynq queues that a worker serves.
type queues struct {
	// shared is where every relay puts its jobs.
	shared string
	// own is where workers whose clocks are behind return the jobs of this one's relay.
	own   string
	redis *redis.Client
	bus   *wake.Bus
}

// enqueue puts jobs in the shared queue, and returns once there is room for more.
func (q queues) enqueue(ctx context.Context, jobs []job.Job) error {
	for _, j := range jobs {
		if err := q.add(ctx, q.shared, parcel{Job: j, ReturnTo: q.own}); err != nil {
			return err
		}
	}
	return q.awaitRoom(ctx)
}

// awaitRoom keeps a backlog out of Redis. Each job that waits there is soon taken for lost, and handed over again.
func (q queues) awaitRoom(ctx context.Context) error {
	for {
		lines := q.redis.Pipeline()
		shared, own := lines.LLen(ctx, pendingKey(q.shared)), lines.LLen(ctx, pendingKey(q.own))
		if _, err := lines.Exec(ctx); err != nil || shared.Val()+own.Val() < longLine {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(measureLineEvery):
		}
	}
}

// add puts a job in a queue, unless it is waiting there.
func (q queues) add(ctx context.Context, queue string, p parcel) error {
	payload, err := json.Marshal(p)
	if err != nil {
		return err
	}
	defer q.bus.Notify(enqueued, queue)
	// A client registers its queue only once. After a wipe of Redis, an old one would leave the queue unknown to the sweep.
	client := asynq.NewClientFromRedisClient(q.redis)
	t := asynq.NewTask(string(p.Kind), payload, asynq.Queue(queue), asynq.MaxRetry(0), asynq.Timeout(jobTimeout))
	if _, err = client.EnqueueContext(ctx, t, asynq.TaskID(nameOf(p.Job))); !errors.Is(err, asynq.ErrTaskIDConflict) {
		return err
	}
	// Asynq has it already. If it is waiting its turn, a copy would only lengthen the line. If it
	// is active, its worker may be dead, and Asynq would take minutes to notice. The line itself
	// is asked, because a task's record says "pending" for ever once Redis has evicted the line.
	if q.redis.LPos(ctx, pendingKey(queue), nameOf(p.Job), redis.LPosArgs{}).Err() == nil {
		return nil
	}
	_, err = client.EnqueueContext(ctx, t)
	return err
}

// nameOf names one setting of a job.
func nameOf(j job.Job) string { return string(j.Subject) + ":" + strconv.FormatInt(j.Generation, 10) }
