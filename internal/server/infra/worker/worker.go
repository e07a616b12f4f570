// Package worker runs the outbox's jobs on Asynq.
//
// Asynq only carries a job to a free worker. Due times and repeats stay in PostgreSQL:
// Asynq's own are coarse, and are lost with Redis.
package worker

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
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
	// farewellTimeout is how long a worker whose runs have ended waits for Asynq to sign off.
	// Against a Redis that does not answer, that takes many timeouts, and nothing depends on it.
	farewellTimeout = 3 * time.Second
)

// Config is what a worker is built on.
type Config struct {
	Outbox   *job.Outbox
	Handlers map[job.Kind]job.Handler
	// Outgoing handlers wait for other people's servers. Each run gets a goroutine of its own and leaves its slot
	// free, so that no number of dead servers delays anything else. They bound their own number.
	Outgoing map[job.Kind]job.Handler
	Redis    *redis.Options
	// Queue is the installation's own, so that two which share a Redis never take each other's jobs.
	Queue string
	Bus   *wake.Bus
	Log   *slog.Logger
	// Observe, if set, is told of each run of a job once it has ended, and may be called from several goroutines.
	// A panic counts as an error. A copy of a job that is under way here is not run, and so not counted.
	Observe func(kind job.Kind, took time.Duration, err error)
}

// Run relays and runs jobs until ctx ends, and then waits for those under way.
func Run(ctx context.Context, config Config) error {
	client := redis.NewClient(config.Redis)
	q := queues{shared: config.Queue, own: config.Queue + ownMark + rand.Text(), redis: client, bus: config.Bus}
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
		waitAtMost(farewellTimeout, func() {
			stopping.Wait()
			_ = q.drop(context.WithoutCancel(ctx), q.own)
			_ = client.Close() // last: Asynq's subscriber panics if its client is closed under it
		})
	}()
	client.AddHook(newParking(ctx, q.shared, config.Bus))
	client.AddHook(newParking(ctx, q.own, config.Bus))
	// A server for each queue, so that a job in the shared one does not pay for a look into the other.
	for name, slots := range map[string]int{q.shared: concurrency, q.own: concurrency / 2} {
		server := asynq.NewServerFromRedisClient(client, asynq.Config{
			Concurrency:       slots,
			Queues:            map[string]int{name: 1},
			TaskCheckInterval: time.Millisecond, // parking does the waiting
			ShutdownTimeout:   shutdownTimeout,
			Logger:            quiet{config.Log},
			// Asynq is asked to delay no task and to keep none, so these two loops never find anything.
			DelayedTaskCheckInterval: time.Hour,
			JanitorInterval:          time.Hour,
		})
		if err := server.Start(p); err != nil {
			return err
		}
		servers = append(servers, server)
	}

	stopping.Go(func() { q.keepSwept(ctx) })
	stopping.Go(func() { config.Outbox.Relay(ctx, q.enqueue, config.Log) }) // go-redis does not heed a cancelled context
	<-ctx.Done()
	return nil
}

// waitAtMost calls f, and leaves it to finish by itself if it takes longer than patience.
func waitAtMost(patience time.Duration, f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	select {
	case <-done:
	case <-time.After(patience):
	}
}

// quiet keeps Asynq's log for debugging. The relay already says when Redis is down.
type quiet struct{ log *slog.Logger }

func (q quiet) Debug(...any)      {}
func (q quiet) Info(...any)       {}
func (q quiet) Warn(args ...any)  { q.log.Debug(fmt.Sprint(args...)) }
func (q quiet) Error(args ...any) { q.log.Debug(fmt.Sprint(args...)) }
func (q quiet) Fatal(args ...any) { q.log.Error(fmt.Sprint(args...)) }
