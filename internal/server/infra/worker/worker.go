// Package worker runs the outbox's jobs on Asynq.
//
// Asynq only carries a job to a free worker. Due times and retries stay in PostgreSQL, because Asynq's own are coarse
// and are lost with Redis.
package worker

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/wake"
)

const (
	concurrency     = 8
	jobTimeout      = 5 * time.Minute
	shutdownTimeout = 10 * time.Second
	// asynqShutdownTimeout is how long a worker whose runs have ended waits for Asynq to shut down. If Redis does not
	// answer, that takes many timeouts, and nothing depends on it.
	asynqShutdownTimeout = 3 * time.Second
)

// Config holds a worker's dependencies and settings.
type Config struct {
	Outbox   *job.Outbox
	Handlers map[job.Kind]job.Handler
	// Outgoing handlers wait for other people's servers. Each run gets its own goroutine and takes no concurrency slot,
	// so that unresponsive servers cannot delay other jobs. These handlers must limit their own concurrency.
	Outgoing map[job.Kind]job.Handler
	Redis    *redis.Options
	// Queue is unique to the installation, so that two installations that share a Redis never take each other's jobs.
	Queue string
	Bus   *wake.Bus
	Log   *slog.Logger
	// Observe, if set, is called after each run of a job, possibly from several goroutines. A panic counts as an error.
	// A copy of a job that is already running here is not run, and so not observed.
	Observe func(kind job.Kind, took time.Duration, err error)
}

// Run relays and runs jobs until ctx ends, and then waits for those in progress.
func Run(ctx context.Context, config Config) error {
	client := redis.NewClient(config.Redis)
	q := newQueues(config.Queue, client, config.Bus)
	p := &processor{Config: config, queues: q}
	stopRuns := p.start(ctx)

	var (
		servers  []*asynq.Server
		stopping sync.WaitGroup
	)
	defer func() {
		for _, server := range servers {
			stopping.Go(server.Shutdown)
		}
		stopRuns()
		waitAtMost(asynqShutdownTimeout, func() {
			stopping.Wait()
			_ = q.drop(context.WithoutCancel(ctx), q.own)
			_ = client.Close() // last: Asynq's subscriber panics if its client is closed under it
		})
	}()
	backlogSlots := min(concurrency, max(1, runtime.GOMAXPROCS(0)/2)) // which leaves CPU for the work that people are waiting for
	slotsOf := map[string]int{q.shared: concurrency, q.own: concurrency / 2, q.backlog: backlogSlots}
	for name := range slotsOf {
		client.AddHook(newParking(ctx, name, config.Bus))
	}
	// One Asynq server per queue, so that fetching from the shared queue does not also poll the others.
	for name, slots := range slotsOf {
		server := asynq.NewServerFromRedisClient(client, asynq.Config{
			Concurrency:       slots,
			Queues:            map[string]int{name: 1},
			TaskCheckInterval: time.Millisecond, // parking does the waiting
			ShutdownTimeout:   shutdownTimeout,
			Logger:            debugLogger{config.Log},
			// No task is delayed or retained in Asynq, so these two loops never find anything.
			DelayedTaskCheckInterval: time.Hour,
			JanitorInterval:          time.Hour,
		})
		if err := server.Start(p); err != nil {
			return err
		}
		servers = append(servers, server)
	}

	stopping.Go(func() { q.sweepPeriodically(ctx) })
	stopping.Go(func() { config.Outbox.Relay(ctx, q.enqueue, q.enqueueBacklog, config.Log) }) // go-redis ignores a cancelled context
	<-ctx.Done()
	return nil
}

// waitAtMost calls f, and leaves it running in the background if it takes longer than timeout.
func waitAtMost(timeout time.Duration, f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	select {
	case <-done:
	case <-time.After(timeout):
	}
}

// debugLogger logs all of Asynq's messages at debug level. The relay already reports when Redis is down.
type debugLogger struct{ log *slog.Logger }

func (q debugLogger) Debug(...any)      {}
func (q debugLogger) Info(...any)       {}
func (q debugLogger) Warn(args ...any)  { q.log.Debug(fmt.Sprint(args...)) }
func (q debugLogger) Error(args ...any) { q.log.Debug(fmt.Sprint(args...)) }
func (q debugLogger) Fatal(args ...any) { q.log.Error(fmt.Sprint(args...)) }
