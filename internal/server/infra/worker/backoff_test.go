package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/jonboulle/clockwork"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
)

// warnings passes on each record that is logged.
type warnings struct {
	slog.Handler
	logged chan slog.Record
}

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level == slog.LevelWarn }

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	w.logged <- record
	return nil
}

func (f *fixture) setMany(kind job.Kind, n int) {
	require.NoError(f.t, f.db.Transact(f.t.Context(), func(tx *db.Tx) error {
		jobs := make([]job.Job, n)
		for i := range jobs {
			jobs[i] = job.Job{Kind: kind, Subject: id.ID(fmt.Sprint("subject", i)), DueAt: tx.Now}
		}
		f.config.Outbox.Set(tx, jobs...)
		return nil
	}))
}

func (f *fixture) advance(d time.Duration) {
	f.clock.Advance(d)
	f.config.Bus.Notify("jobs", "")
}

// nextHandOver returns how long it is until the only job is handed over again.
func (f *fixture) nextHandOver() time.Duration {
	var at time.Time
	require.NoError(f.t, f.db.NewRaw("SELECT hand_over_at FROM jobs").Scan(f.t.Context(), &at))
	return at.Sub(f.db.Now())
}

func (f *fixture) redis() *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: f.config.Redis.Addr, Password: f.config.Redis.Password})
	f.t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestAJobThatKeepsFailingBacksOffButNotWhenItIsLost(t *testing.T) {
	f := newFixture(t)
	failed := warnings{slog.DiscardHandler, make(chan slog.Record, 100)}
	f.config.Log = slog.New(failed)
	client := f.redis()
	f.run(map[job.Kind]job.Handler{"kind": func(context.Context, id.ID) error { return errors.New("broken") }})
	waitAfterFailure := func() time.Duration {
		eventually(t, func() bool { return len(failed.logged) > 0 })
		<-failed.logged
		return f.nextHandOver()
	}

	f.set("kind")
	for _, seconds := range []int{5, 10, 20, 40, 80, 160, 180} {
		wait := time.Duration(seconds) * time.Second
		require.Equal(t, wait, waitAfterFailure())
		f.advance(wait)
	}
	require.Equal(t, maxBackoff, waitAfterFailure())

	// The next hand-over reaches no worker.
	require.NoError(t, asynq.NewInspectorFromRedisClient(client).PauseQueue("jobs"))
	f.advance(maxBackoff)
	eventually(t, func() bool { return client.LLen(t.Context(), pendingKey("jobs")).Val() == 1 })
	require.Equal(t, job.HandOverAgainAfter, f.nextHandOver())
}

func TestABacklogWaitsInPostgres(t *testing.T) {
	const backlog = 4 * maxQueueLength
	f := newFixture(t)
	client := f.redis()
	inspector := asynq.NewInspectorFromRedisClient(client)
	require.NoError(t, inspector.PauseQueue("jobs"))
	f.setMany("kind", backlog)
	f.run(map[job.Kind]job.Handler{"kind": func(context.Context, id.ID) error { return nil }})
	eventually(t, func() bool { return client.LLen(t.Context(), pendingKey("jobs")).Val() >= maxQueueLength })

	start := f.db.Now()
	for range 3 {
		f.advance(job.HandOverAgainAfter)
	}
	require.Never(t, func() bool {
		return !f.none("hand_over_at > ?", start.Add(job.HandOverAgainAfter)) || client.LLen(t.Context(), pendingKey("jobs")).Val() > maxQueueLength
	}, 5*queuePollInterval, queuePollInterval)

	require.NoError(t, inspector.UnpauseQueue("jobs"))
	eventually(t, func() bool { return f.none("true") })
}

func TestAWorkerWhoseClockIsBehindReturnsJobsAtOnce(t *testing.T) {
	const jobs = 3 * concurrency
	f := newFixture(t)
	client := f.redis()
	behind := *f
	behind.config.Redis = &redis.Options{Addr: f.config.Redis.Addr, Password: f.config.Redis.Password}
	behind.config.Outbox = job.NewOutbox(&db.DB{DB: f.db.DB, Clock: clockwork.NewFakeClockAt(f.clock.Now().Add(-time.Minute))}, f.config.Bus)
	var runs, early atomic.Int32
	behind.run(map[job.Kind]job.Handler{"kind": func(context.Context, id.ID) error {
		early.Add(1)
		return nil
	}})
	// While the other worker's concurrency slots are taken, only the one that is behind can empty the shared queue.
	held, release := context.WithCancel(t.Context())
	defer release()
	f.run(map[job.Kind]job.Handler{"kind": func(context.Context, id.ID) error {
		runs.Add(1)
		<-held.Done()
		return nil
	}})
	f.setMany("kind", jobs)
	eventually(t, func() bool {
		return runs.Load() >= concurrency/2 && client.LLen(t.Context(), pendingKey("jobs")).Val() == 0
	})

	release()
	eventually(t, func() bool { return f.none("true") }) // and no clock has moved
	require.Equal(t, []int32{jobs, 0}, []int32{runs.Load(), early.Load()})
}
