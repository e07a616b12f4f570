package worker

import (
	"context"
	"crypto/rand"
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
	// maxQueueLength is the number of waiting jobs at which a relay takes no more from the outbox.
	maxQueueLength = 50
	// queuePollInterval is how often a relay checks the length of a full queue.
	queuePollInterval = 20 * time.Millisecond
)

// envelope is the payload of the Asynq task that carries a job.
type envelope struct {
	job.Job
	// ReturnTo is the private queue of the worker whose relay found the job due. It is empty once the job has been
	// returned.
	ReturnTo string `json:",omitempty"`
}

// queues are the Asynq queues that a worker serves.
type queues struct {
	// shared is where every relay puts its jobs.
	shared string
	// backlog is where they put the jobs that are beyond their workspace's share. It has few workers, so that the others stay quick.
	backlog string
	// own is this worker's private queue. Workers whose clocks are behind return the jobs of this worker's relay to it.
	own    string
	redis  *redis.Client
	client *asynq.Client
	bus    *wake.Bus
}

func newQueues(name string, client *redis.Client, bus *wake.Bus) queues {
	return queues{
		shared: name, backlog: name + "-backlog", own: name + ownMark + rand.Text(),
		redis: client, client: asynq.NewClientFromRedisClient(client), bus: bus,
	}
}

// enqueue puts jobs in the shared queue, and returns once there is room for more.
func (q queues) enqueue(ctx context.Context, jobs []job.Job) error {
	return q.enqueueIn(ctx, q.shared, jobs)
}

// enqueueBacklog is enqueue for the backlog's queue.
func (q queues) enqueueBacklog(ctx context.Context, jobs []job.Job) error {
	return q.enqueueIn(ctx, q.backlog, jobs)
}

func (q queues) enqueueIn(ctx context.Context, queue string, jobs []job.Job) error {
	for _, j := range jobs {
		if err := q.add(ctx, queue, envelope{Job: j, ReturnTo: q.own}); err != nil {
			return err
		}
	}
	return q.awaitRoom(ctx, queue)
}

// awaitRoom waits until a queue is short, so that few jobs wait in Redis. A job that waits there is soon
// assumed to be lost, and handed over again.
func (q queues) awaitRoom(ctx context.Context, queue string) error {
	for {
		lines := q.redis.Pipeline()
		shared, own := lines.LLen(ctx, pendingKey(queue)), lines.LLen(ctx, pendingKey(q.own))
		if _, err := lines.Exec(ctx); err != nil || shared.Val()+own.Val() < maxQueueLength {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(queuePollInterval):
		}
	}
}

// add puts a job in a queue, unless it is waiting there.
func (q queues) add(ctx context.Context, queue string, p envelope) error {
	payload, err := json.Marshal(p)
	if err != nil {
		return err
	}
	defer q.bus.Notify(enqueued, queue)
	t := asynq.NewTask(string(p.Kind), payload, asynq.Queue(queue), asynq.MaxRetry(0), asynq.Timeout(jobTimeout))
	if _, err = q.client.EnqueueContext(ctx, t, asynq.TaskID(nameOf(p.Job))); !errors.Is(err, asynq.ErrTaskIDConflict) {
		return err
	}
	// Asynq already has the job. If it is pending, a copy would only lengthen the queue. If it is active, its worker
	// may be dead, and Asynq would take minutes to notice. Check the pending list itself, because a task's record says
	// "pending" forever once Redis has evicted that list.
	if q.redis.LPos(ctx, pendingKey(queue), nameOf(p.Job), redis.LPosArgs{}).Err() == nil {
		return nil
	}
	_, err = q.client.EnqueueContext(ctx, t)
	return err
}

// nameOf returns the Asynq task id for one generation of a job.
func nameOf(j job.Job) string { return string(j.Subject) + ":" + strconv.FormatInt(j.Generation, 10) }
