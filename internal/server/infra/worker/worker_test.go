package worker

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/jonboulle/clockwork"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/wake"
	"github.com/errand/errand/internal/testkit/testenv"
	"github.com/errand/errand/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, 5*time.Millisecond)
}

func newRedis(t *testing.T) (*redis.Options, *redis.Client) {
	t.Helper()
	options, err := redis.ParseURL(testenv.Redis(t))
	require.NoError(t, err)
	client := redis.NewClient(new(*options))
	t.Cleanup(func() { _ = client.Close() })
	return options, client
}

// If this fails after an upgrade of Asynq, its dequeue script has other keys, and an idle worker would spin.
func TestAnIdleAsynqParksInTheHook(t *testing.T) {
	t.Parallel()
	_, client := newRedis(t)
	bus := wake.NewBus()
	p := newParking(t.Context(), "jobs", bus)
	client.AddHook(p)
	server := asynq.NewServerFromRedisClient(client, asynq.Config{
		Queues: map[string]int{"jobs": 1}, TaskCheckInterval: time.Millisecond, LogLevel: asynq.FatalLevel,
	})
	require.NoError(t, server.Start(asynq.NotFoundHandler()))
	t.Cleanup(server.Shutdown)

	for range 3 { // the script is sent whole at first, and then by its hash
		bus.Notify(enqueued, "jobs")
		eventually(t, func() bool { return len(p.woken) == 0 }) // only a parked dequeue consumes the wake-up
	}
}

func TestAJobThatWaitsItsTurnIsNotQueuedTwiceEvenAfterAWipe(t *testing.T) {
	t.Parallel()
	_, client := newRedis(t)
	q := newQueues("jobs", client, wake.NewBus())
	for range 2 {
		for range 3 {
			require.NoError(t, q.enqueue(t.Context(), []job.Job{{Kind: "kind", Subject: "subject", Generation: 1}}))
		}
		require.EqualValues(t, 1, client.LLen(t.Context(), "asynq:{jobs}:pending").Val())
		require.NoError(t, client.FlushAll(t.Context()).Err())
	}
}

type fixture struct {
	t      *testing.T
	db     *db.DB
	clock  *clockwork.FakeClock
	config Config
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	clock, bus := clockwork.NewFakeClock(), wake.NewBus()
	database, err := db.Open(t.Context(), testenv.Database(t), clock)
	require.NoError(t, err)
	t.Cleanup(func() { _ = database.Close() })
	_, err = database.Migrate(t.Context(), migrations.Files)
	require.NoError(t, err)
	options, _ := newRedis(t)
	return &fixture{t, database, clock, Config{
		Outbox: job.NewOutbox(database, bus), Redis: options, Queue: "jobs", Bus: bus, Log: slog.New(slog.DiscardHandler),
	}}
}

func (f *fixture) run(handlers map[job.Kind]job.Handler) {
	f.config.Handlers = handlers
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(f.t, Run(f.t.Context(), f.config)) })
	f.t.Cleanup(running.Wait)
}

func (f *fixture) set(kind job.Kind) {
	require.NoError(f.t, f.db.Transact(f.t.Context(), func(tx *db.Tx) error {
		f.config.Outbox.Set(tx, job.Job{Kind: kind, Subject: "subject", DueAt: tx.Now})
		return nil
	}))
}

func (f *fixture) none(where string, args ...any) bool {
	exists, err := f.db.NewSelect().Table("jobs").Where(where, args...).Exists(f.t.Context())
	return err == nil && !exists
}

// handOverAgain moves the clock on, and waits until the relay has taken every job.
func (f *fixture) handOverAgain() {
	f.clock.Advance(job.HandOverAgainAfter)
	f.config.Bus.Notify("jobs", "")
	eventually(f.t, func() bool { return f.none("hand_over_at <= ?", f.db.Now()) })
}

func TestASlowJobTakesOneSlot(t *testing.T) {
	f := newFixture(t)
	var started atomic.Int32
	f.run(map[job.Kind]job.Handler{
		"slow": func(context.Context, id.ID) error {
			started.Add(1)
			<-t.Context().Done()
			return nil
		},
		"quick": func(context.Context, id.ID) error { return nil },
	})
	f.set("slow")
	eventually(t, func() bool { return started.Load() == 1 })
	for range 2 * concurrency {
		f.handOverAgain()
	}

	f.set("quick")
	eventually(t, func() bool { return f.none("kind = 'quick'") })
	require.EqualValues(t, 1, started.Load())
}

// errorCounter counts the errors that are logged.
type errorCounter struct {
	slog.Handler
	count atomic.Int32
}

func (*errorCounter) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelError
}

func (c *errorCounter) Handle(context.Context, slog.Record) error {
	c.count.Add(1)
	return nil
}

func TestAJobThatPanicsIsLoggedAndRunsAgain(t *testing.T) {
	f := newFixture(t)
	logged := &errorCounter{Handler: slog.DiscardHandler}
	f.config.Log = slog.New(logged)
	var runs atomic.Int32
	f.run(map[job.Kind]job.Handler{"flaky": func(context.Context, id.ID) error {
		if runs.Add(1) == 1 {
			panic("the first run")
		}
		return nil
	}})
	f.set("flaky")
	eventually(t, func() bool { return logged.count.Load() == 1 })
	f.handOverAgain()
	eventually(t, func() bool { return f.none("true") })
}

func TestTheJobOfADeadWorkerRunsOnAnother(t *testing.T) {
	f := newFixture(t)
	var taken atomic.Bool
	f.run(map[job.Kind]job.Handler{"kind": func(context.Context, id.ID) error {
		taken.Store(true)
		<-t.Context().Done() // to Asynq, the job stays active
		return nil
	}})
	f.set("kind")
	eventually(t, taken.Load)

	other := *f
	other.config.Redis = &redis.Options{Addr: f.config.Redis.Addr, Password: f.config.Redis.Password}
	other.run(map[job.Kind]job.Handler{"kind": func(context.Context, id.ID) error { return nil }})
	eventually(t, func() bool {
		f.clock.Advance(job.HandOverAgainAfter)
		return f.none("true")
	})
}

func TestEachRunIsObservedWithItsOutcome(t *testing.T) {
	f := newFixture(t)
	outcomes := make(chan error, 1)
	f.config.Observe = func(_ job.Kind, _ time.Duration, err error) { outcomes <- err }
	f.run(map[job.Kind]job.Handler{
		"succeeds": func(context.Context, id.ID) error { return nil },
		"fails":    func(context.Context, id.ID) error { return assert.AnError },
		"panics":   func(context.Context, id.ID) error { panic("broken") },
	})
	for kind, want := range map[job.Kind]error{"succeeds": nil, "fails": assert.AnError, "panics": errPanicked} {
		f.set(kind)
		eventually(t, func() bool { return len(outcomes) > 0 })
		require.Equal(t, want, <-outcomes, kind)
	}
}
