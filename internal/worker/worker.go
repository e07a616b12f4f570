// Package worker runs the outbox's jobs on Asynq.
//
// Asynq only carries a job to a free worker. Due times and repeats stay in PostgreSQL:
// Asynq's own are coarse, and are lost with Redis.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/wake"
)

const (
	concurrency = 8
	jobTimeout  = 5 * time.Minute
)

// Config is what a worker is built on.
type Config struct {
	Outbox   *job.Outbox
	Handlers map[job.Kind]job.Handler
	Redis    *redis.Options
	// Queue is the installation's own, so that two which share a Redis never take each other's jobs.
	Queue string
	Bus   *wake.Bus
	Log   *slog.Logger
}

// Run relays and runs jobs until ctx ends, and then waits for those under way.
func Run(ctx context.Context, config Config) error {
	client := redis.NewClient(config.Redis)
	defer client.Close()
	client.AddHook(newParking(ctx, config.Queue, config.Bus))

	server := asynq.NewServerFromRedisClient(client, asynq.Config{
		Concurrency:       concurrency,
		Queues:            map[string]int{config.Queue: 1},
		TaskCheckInterval: time.Millisecond, // parking does the waiting
		ShutdownTimeout:   10 * time.Second,
		Logger:            quiet{config.Log},
	})
	if err := server.Start(asynq.HandlerFunc(config.process)); err != nil {
		return err
	}
	defer server.Shutdown()

	q := queue{name: config.Queue, bus: config.Bus, client: asynq.NewClientFromRedisClient(client), inspector: asynq.NewInspectorFromRedisClient(client)}
	config.Outbox.Relay(ctx, q.enqueue, config.Log)
	return nil
}

// process never fails, so that Asynq keeps nothing. A job that failed is still in the outbox.
func (config Config) process(ctx context.Context, t *asynq.Task) error {
	var j job.Job
	err := json.Unmarshal(t.Payload(), &j)
	if handle := config.Handlers[j.Kind]; handle != nil {
		err = config.Outbox.Do(ctx, j, handle)
	} else if err == nil {
		err = errors.New("this worker does not know that kind; run a newer errand")
	}
	if err != nil {
		config.Log.WarnContext(ctx, "a job failed, and will run again", "kind", j.Kind, "subject", j.Subject, "error", err)
	}
	return nil
}

// quiet keeps Asynq's log for debugging. The relay already says when Redis is down.
type quiet struct{ log *slog.Logger }

func (q quiet) Debug(...any)      {}
func (q quiet) Info(...any)       {}
func (q quiet) Warn(args ...any)  { q.log.Debug(fmt.Sprint(args...)) }
func (q quiet) Error(args ...any) { q.log.Debug(fmt.Sprint(args...)) }
func (q quiet) Fatal(args ...any) { q.log.Error(fmt.Sprint(args...)) }
