package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/testkit/apptest"
)

// undispatched starts a task, and requires that its bot cannot claim it.
func (w *world) undispatched() *run {
	w.t.Helper()
	r := runOf(w.admin.Do(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "A task", "start": true}}).Get("createTask.task"))
	w.expect("TaskCreated", "ExecutionCreated", "TaskStatusChanged:IN_PROGRESS")
	require.Empty(w.t, w.bot.Do(`{ pendingExecutions { id } }`).Get("pendingExecutions").Array())
	return r
}

// awaitSecondHandOver advances the clock until a lost job has been enqueued again and has dispatched its execution.
func (w *world) awaitSecondHandOver() {
	w.t.Helper()
	require.Eventually(w.t, func() bool {
		w.Clock.Advance(job.HandOverAgainAfter)
		return w.bot.Try(`{ pendingExecutions { id } }`).Get("data.pendingExecutions.#").Int() == 1
	}, apptest.Patience, 50*time.Millisecond)
	w.expect("ExecutionDispatched")
}

// heldInAsynq pauses the installation's queue, starts a task, and waits until its dispatch is in that queue.
func (w *world) heldInAsynq() (r *run, client *redis.Client, queue string) {
	w.t.Helper()
	options, err := redis.ParseURL(w.Config.RedisURL)
	require.NoError(w.t, err)
	client = redis.NewClient(options)
	w.t.Cleanup(func() { _ = client.Close() })
	inspector := asynq.NewInspectorFromRedisClient(client)

	w.running() // the first job makes the queue
	queues, err := inspector.Queues()
	require.NoError(w.t, err)
	require.Len(w.t, queues, 1)
	require.NoError(w.t, inspector.PauseQueue(queues[0]))
	r = w.undispatched()
	require.Eventually(w.t, func() bool {
		pending, _ := inspector.ListPendingTasks(queues[0])
		return len(pending) == 1 && pending[0].Type == "dispatch"
	}, apptest.Patience, 10*time.Millisecond)
	w.expect()
	return r, client, queues[0]
}

func TestNothingIsDispatchedUntilThereIsAWorker(t *testing.T) {
	w := newWorld(t, apptest.WithoutWorker)
	r := w.undispatched()
	w.Clock.Advance(time.Minute)
	w.expect()

	w.Another()
	w.expect("ExecutionDispatched")
	w.claim(w.bot, r)
}

func TestDispatchGoesThroughAsynq(t *testing.T) {
	w := newWorld(t)
	r, client, queue := w.heldInAsynq()
	require.NoError(t, asynq.NewInspectorFromRedisClient(client).UnpauseQueue(queue))
	w.expect("ExecutionDispatched")
	w.claim(w.bot, r)
}

func TestWipingRedisCostsNoJob(t *testing.T) {
	w := newWorld(t)
	r, client, _ := w.heldInAsynq()
	require.NoError(t, client.FlushAll(t.Context()).Err())
	w.awaitSecondHandOver()
	w.claim(w.bot, r)
}

func TestAnOutageOfRedisCostsNoJobAndNoEvent(t *testing.T) {
	var line apptest.Proxy
	w := newWorld(t, line.ToRedis)
	line.Cut()
	other := w.Another(apptest.WithoutWorker) // it starts all the same
	require.Equal(t, http.StatusOK, other.As("").Send(http.MethodGet, other.URL+"/readyz", nil, nil).Status)
	live := other.Admin.Subscribe(`subscription { events { __typename } }`)

	r := w.undispatched()
	for _, want := range []string{"TaskCreated", "ExecutionCreated", "TaskStatusChanged"} {
		require.Equal(t, want, live.Next().OK().Get("events.__typename").String())
	}

	line.Reconnect()
	w.awaitSecondHandOver()
	w.claim(w.bot, r)
	for _, want := range []string{"ExecutionDispatched", "ExecutionClaimed"} {
		require.Equal(t, want, live.Next().OK().Get("events.__typename").String())
	}
}

func TestAServerThatLosesPostgresIsUnavailableAndRecovers(t *testing.T) {
	w := newWorld(t)
	var line apptest.Proxy
	cutOff := w.Another(apptest.WithoutWorker, line.ToPostgres)
	status := func(path string) int { return cutOff.As("").Send(http.MethodGet, cutOff.URL+path, nil, nil).Status }
	watching, idle := watchEverywhere(t, cutOff.Admin), cutOff.Admin.Connect(apptest.Modern)
	once := vars{"input": vars{"botId": w.bot.ID, "title": "Once", "idempotencyKey": "k"}}

	line.Cut()
	for range 3 { // on connections that broke, and on new ones
		cutOff.Admin.Try(`{ viewer { role } }`).Refused("UNAVAILABLE", "")
		cutOff.Admin.Try(createTask, once).Refused("UNAVAILABLE", "")
	}
	require.Equal(t, []int{http.StatusOK, http.StatusServiceUnavailable}, []int{status("/healthz"), status("/readyz")})

	// A new subscriber is told to retry, not that its token is wrong.
	require.False(t, cutOff.Admin.Subscribe(watchTaskIDs).End())
	idle.Start("1", watchTaskIDs)
	require.Equal(t, int(websocket.StatusTryAgainLater), idle.Closed())
	fresh := cutOff.Admin.Dial(apptest.Modern)
	fresh.Send(vars{"type": "connection_init", "payload": vars{"Authorization": "Bearer " + w.admin.Token}})
	require.Equal(t, int(websocket.StatusTryAgainLater), fresh.Closed())

	meanwhile := w.upcoming()
	line.Reconnect()
	watching.sees(meanwhile)
	require.Eventually(t, func() bool { return cutOff.Admin.Try(createTask, once).Code() == "" }, apptest.Patience, 10*time.Millisecond)
	watching.sees(runOf(cutOff.Admin.Do(createTask, once).Get("createTask.task")))
	w.expect("TaskCreated")
	require.Eventually(t, func() bool { return status("/readyz") == http.StatusOK }, apptest.Patience, 10*time.Millisecond)
}
