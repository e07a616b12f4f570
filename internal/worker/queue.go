package worker

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/wake"
)

// queue is the Asynq queue that the relay hands jobs to.
type queue struct {
	name  string
	redis *redis.Client
	bus   *wake.Bus
}

func (q queue) enqueue(ctx context.Context, jobs []job.Job) error {
	// A client registers its queue only once. After a wipe of Redis, an old one would leave the queue unknown to the inspector.
	client := asynq.NewClientFromRedisClient(q.redis)
	for _, j := range jobs {
		if err := q.add(ctx, client, j); err != nil {
			return err
		}
		q.bus.Notify(enqueued, "")
	}
	return nil
}

func (q queue) add(ctx context.Context, client *asynq.Client, j job.Job) error {
	payload, err := json.Marshal(j)
	if err != nil {
		return err
	}
	t := asynq.NewTask(string(j.Kind), payload, asynq.Queue(q.name), asynq.MaxRetry(0), asynq.Timeout(jobTimeout))
	taskID := string(j.Subject) + ":" + strconv.FormatInt(j.Generation, 10)
	if _, err = client.EnqueueContext(ctx, t, asynq.TaskID(taskID)); !errors.Is(err, asynq.ErrTaskIDConflict) {
		return err
	}
	// Asynq has it already. If it is waiting its turn, a copy would only lengthen the line. If it
	// is active, its worker may be dead, and Asynq would take minutes to notice.
	known, err := asynq.NewInspectorFromRedisClient(q.redis).GetTaskInfo(q.name, taskID)
	if err == nil && known.State == asynq.TaskStatePending {
		return nil
	}
	_, err = client.EnqueueContext(ctx, t)
	return err
}
