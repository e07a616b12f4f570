package worker

import (
	"context"
	"encoding/json"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/wake"
)

func TestAJobIsQueuedAgainWhenRedisEvictsOnlyThePendingList(t *testing.T) {
	t.Parallel()
	_, client := newRedis(t)
	q := newQueues("jobs", client, wake.NewBus())
	for range 2 {
		require.NoError(t, q.enqueue(t.Context(), []job.Job{{Kind: "kind", Subject: "subject", Generation: 1}}))
		require.EqualValues(t, 1, client.Del(t.Context(), pendingKey("jobs")).Val())
	}
}

func TestASweepRemovesWhatKilledWorkersLeftAndNothingElse(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	_, client := newRedis(t)
	const killed, living, foreign = "jobs" + ownMark + "killed", "jobs" + ownMark + "living", "other" + ownMark + "killed"
	q := newQueues("jobs", client, wake.NewBus())
	inspector := asynq.NewInspectorFromRedisClient(client)
	for _, name := range []string{q.shared, killed, living, foreign} {
		require.NoError(t, q.add(ctx, name, envelope{Job: job.Job{Kind: "kind", Subject: "subject"}}))
		require.NoError(t, inspector.PauseQueue(name))
	}
	require.NoError(t, client.LMove(ctx, pendingKey(killed), "asynq:{"+killed+"}:active", "RIGHT", "LEFT").Err())
	require.NoError(t, client.ZAdd(ctx, "asynq:servers", redis.Z{Score: 1, Member: "killed"}).Err())
	require.NoError(t, inspector.ArchiveTask(q.shared, nameOf(job.Job{Subject: "subject"})))
	server := asynq.NewServerFromRedisClient(client, asynq.Config{
		Queues: map[string]int{living: 1}, TaskCheckInterval: 20 * time.Millisecond, LogLevel: asynq.FatalLevel,
	})
	require.NoError(t, server.Start(asynq.NotFoundHandler()))
	t.Cleanup(server.Shutdown)
	eventually(t, func() bool { return len(client.Keys(ctx, "asynq:servers:*").Val()) == 1 })

	require.NoError(t, q.sweep(ctx))
	require.ElementsMatch(t, []string{q.shared, q.backlog, q.own, living, foreign}, client.SMembers(ctx, allQueuesKey).Val())
	require.Empty(t, client.Keys(ctx, "*"+killed+"*").Val())
	require.Empty(t, client.Keys(ctx, "asynq:{jobs}:t:*").Val())
	require.EqualValues(t, 1, client.ZCard(ctx, "asynq:servers").Val())
}

func TestARunOutlastsItsLeaseInAsynq(t *testing.T) {
	f := newFixture(t)
	f.set("kind")
	var due job.Job
	require.NoError(t, f.db.NewRaw("SELECT * FROM jobs").Scan(t.Context(), &due))
	payload, err := json.Marshal(due)
	require.NoError(t, err)

	leased, expire := context.WithCancel(t.Context())
	defer expire()
	f.config.Handlers = map[job.Kind]job.Handler{"kind": func(ctx context.Context, _ id.ID) error {
		expire()
		return ctx.Err()
	}}
	p := &processor{Config: f.config, queues: queues{redis: f.redis()}}
	defer p.start(t.Context())()
	require.NoError(t, p.ProcessTask(leased, asynq.NewTask("kind", payload)))
	require.True(t, f.none("true"))
}

// freezable is a connection whose commands wait while it is frozen.
type freezable struct {
	net.Conn
	frozen *atomic.Bool
	thawed <-chan struct{}
}

func (c freezable) Write(p []byte) (int, error) {
	if c.frozen.Load() {
		<-c.thawed
	}
	return c.Conn.Write(p)
}

func TestAWorkerStopsThoughRedisIsFrozen(t *testing.T) {
	f := newFixture(t)
	var frozen, stopped atomic.Bool
	f.config.Redis.Dialer = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return freezable{conn, &frozen, t.Context().Done()}, err
	}
	f.config.Handlers = map[job.Kind]job.Handler{"kind": func(context.Context, id.ID) error { return nil }}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { stopped.Store(Run(ctx, f.config) == nil) }()
	f.set("kind")
	eventually(t, func() bool { return f.none("true") })

	frozen.Store(true)
	stop()
	eventually(t, stopped.Load)
}
