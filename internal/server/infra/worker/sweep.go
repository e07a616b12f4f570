package worker

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hibiken/asynq"
)

const (
	// ownMark separates the shared queue's name from the suffix that makes it a worker's private queue.
	ownMark = "-own-"
	// allQueuesKey names the set in which Asynq lists its queues.
	allQueuesKey = "asynq:queues"
	sweepEvery   = time.Minute
)

// sweepPeriodically sweeps until ctx ends. A sweep that fails leaves its work to the next.
func (q queues) sweepPeriodically(ctx context.Context) {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_ = q.sweep(ctx)
		}
	}
}

// sweep removes what killed workers leave in Redis: their private queues, their heartbeats, and the tasks that Asynq
// archived when their leases expired. No job can be lost, because every job is still in the outbox.
func (q queues) sweep(ctx context.Context) error {
	// Asynq's client lists a queue only once, so a Redis that has been flushed since does not know of it.
	if err := q.redis.SAdd(ctx, allQueuesKey, q.shared, q.backlog, q.own).Err(); err != nil {
		return err
	}
	inspector := asynq.NewInspectorFromRedisClient(q.redis)
	names, err := inspector.Queues()
	if err != nil {
		return err
	}
	living, err := inspector.Servers() // Asynq removes dead servers only when it is asked for the list
	if err != nil {
		return err
	}
	for _, name := range names {
		served := slices.ContainsFunc(living, func(s *asynq.ServerInfo) bool { return s.Queues[name] > 0 })
		switch {
		case name == q.shared || name == q.backlog || name == q.own:
			_, failure := inspector.DeleteAllArchivedTasks(name)
			err = errors.Join(err, failure)
		case strings.HasPrefix(name, q.shared+ownMark) && !served:
			err = errors.Join(err, q.drop(ctx, name))
		}
	}
	return err
}

// drop removes a queue, if it was ever used. Asynq's DeleteQueue refuses one that has active tasks, and leaves its counters.
func (q queues) drop(ctx context.Context, name string) error {
	if used, err := q.redis.SIsMember(ctx, allQueuesKey, name).Result(); !used {
		return err
	}
	removal := q.redis.Pipeline()
	keys := q.redis.Scan(ctx, 0, "asynq:{"+name+"}:*", 1000).Iterator()
	for key := range keys.Vals(ctx) {
		removal.Del(ctx, key)
	}
	if err := keys.Err(); err != nil {
		return err
	}
	removal.SRem(ctx, allQueuesKey, name)
	_, err := removal.Exec(ctx)
	return err
}
