package night

import (
	"context"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/jackc/pgx/v5"
	"github.com/jonboulle/clockwork"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type vars = apptest.Vars

// world is an API with a bot and no worker, and the test's own connection to its database.
type world struct {
	*apptest.Server
	t   testing.TB
	bot *apptest.Client
	sql *pgx.Conn
}

func newWorld(t testing.TB, options ...apptest.Option) *world {
	t.Helper()
	s := apptest.Start(t, append(options, apptest.WithoutWorker)...)
	w := &world{Server: s, t: t, bot: s.NewBot("bot")}
	w.sql = w.connect()
	return w
}

// clockAt gives a process a fake clock of its own.
func clockAt(start time.Time) apptest.Option {
	return func(s *apptest.Server) {
		s.Clock = clockwork.NewFakeClockAt(start)
		s.Config.Clock = s.Clock
	}
}

func realClock(s *apptest.Server) { s.Config.Clock = clockwork.NewRealClock() }

// afterQuery is a bun.QueryHook that sees each statement once it has run.
type afterQuery func(*bun.QueryEvent)

func (f afterQuery) install(s *apptest.Server) { s.Config.QueryHook = f }

func (afterQuery) BeforeQuery(ctx context.Context, _ *bun.QueryEvent) context.Context { return ctx }
func (f afterQuery) AfterQuery(_ context.Context, e *bun.QueryEvent)                  { f(e) }

func (w *world) connect() *pgx.Conn {
	w.t.Helper()
	conn, err := pgx.Connect(w.t.Context(), w.Config.DatabaseURL)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// count runs a query that returns one number.
func (w *world) count(query string, args ...any) (n int) {
	w.t.Helper()
	require.NoError(w.t, w.sql.QueryRow(w.t.Context(), query, args...).Scan(&n))
	return n
}

// await waits until a number reaches want. It gives up only when the number has not changed for a long time, since
// there may be much work.
func (w *world) await(want int, what string, number func() int) {
	w.t.Helper()
	look := time.NewTicker(100 * time.Millisecond)
	defer look.Stop()
	for last, moved := number(), time.Now(); last != want; {
		<-look.C
		if n := number(); n != last {
			last, moved = n, time.Now()
		}
		require.Less(w.t, time.Since(moved), apptest.Patience, "%s: %d, and not %d", what, last, want)
	}
}

// awaitJobs waits until every job that is due by a time has been done. Periodic jobs, which have no subject, always
// have a next run.
func (w *world) awaitJobs(dueBy time.Time) {
	w.t.Helper()
	w.await(0, "jobs left", func() int { return w.count(`SELECT count(*) FROM jobs WHERE due_at <= $1 AND subject <> ''`, dueBy) })
}

// asynq returns the installation's Redis, and its shared queue.
func (w *world) asynq() (client *redis.Client, inspector *asynq.Inspector, queue string) {
	w.t.Helper()
	options, err := redis.ParseURL(w.Config.RedisURL)
	require.NoError(w.t, err)
	client = redis.NewClient(options)
	w.t.Cleanup(func() { _ = client.Close() })
	require.NoError(w.t, w.sql.QueryRow(w.t.Context(), `SELECT 'errand-' || split_part(id, '_', 2) FROM installation`).Scan(&queue))
	return client, asynq.NewInspectorFromRedisClient(client), queue
}

const createTask = `mutation($input: CreateTaskInput!) { createTask(input: $input) { task { id currentExecution { id } } } }`

// create creates a task of the world's bot.
func (w *world) create(input vars) gjson.Result {
	w.t.Helper()
	input["botId"], input["title"] = w.bot.ID, "A task"
	return w.Admin.Do(createTask, vars{"input": input}).Get("createTask.task")
}
