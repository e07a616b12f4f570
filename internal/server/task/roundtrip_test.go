package task_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/blob"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/wake"
	"github.com/errand/errand/internal/server/task"
	"github.com/errand/errand/internal/server/webhook/safehttp"
	"github.com/errand/errand/internal/testkit/testenv"
	"github.com/errand/errand/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// countRoundTrips puts a proxy in front of a database. It counts the messages after which a client waits for PostgreSQL.
func countRoundTrips(t *testing.T, databaseURL string, trips *atomic.Int64) string {
	t.Helper()
	u, err := url.Parse(databaseURL)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	target := u.Host
	forward := func(client net.Conn) {
		defer client.Close()
		server, err := new(net.Dialer).DialContext(t.Context(), "tcp", target)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		messages := pgproto3.NewBackend(client, io.Discard)
		_ = messages.SetAuthType(pgproto3.AuthTypeSASLContinue) // which leaves the messages of any sign-in unparsed
		message, err := messages.ReceiveStartupMessage()
		for ; err == nil; message, err = messages.Receive() {
			query, isQuery := message.(*pgproto3.Query)
			if _, isSync := message.(*pgproto3.Sync); isSync || isQuery && query.String != "-- ping" { // the pool pings a connection that was idle
				trips.Add(1)
			}
			encoded, _ := message.Encode(nil)
			_, _ = server.Write(encoded)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(client)
		}
	}()
	u.Host, u.RawQuery = listener.Addr().String(), "sslmode=disable"
	return u.String()
}

func TestAReportTakesThreeRoundTripsWithItsAuthentication(t *testing.T) {
	var trips atomic.Int64
	ctx := t.Context()
	database, err := db.Open(ctx, countRoundTrips(t, testenv.Database(t), &trips), clockwork.NewFakeClock())
	require.NoError(t, err)
	defer database.Close()
	database.SetMaxOpenConns(1)
	_, err = database.Migrate(ctx, migrations.Files)
	require.NoError(t, err)
	blobs, err := blob.Open(t.TempDir())
	require.NoError(t, err)
	key, bus := auth.Key("a key"), wake.NewBus()
	events := eventlog.NewLog(database, bus, slog.Default())
	accounts := account.NewService(database, events, key, safehttp.Guard{})
	tasks := task.NewService(database, events, job.NewOutbox(database, bus), blobs, accounts, key)
	_, err = accounts.CreateWorkspace(ctx, account.NewWorkspace{Slug: "main", AdminEmail: "admin@example.com"})
	require.NoError(t, err)
	admin, err := accounts.AsMember(ctx, "main", "admin@example.com")
	require.NoError(t, err)
	bot, token, err := accounts.CreateBot(admin, account.NewBot{Name: "bot", Kind: "PULL", MaxConcurrency: 10})
	require.NoError(t, err)
	as := func(caller auth.Caller, err error) context.Context {
		require.NoError(t, err)
		return auth.With(ctx, caller)
	}

	for name, c := range map[string]struct {
		withToken bool
		budget    *int64
		outcome   engine.Status
	}{
		"with the execution's secret": {outcome: engine.Completed},
		"with the bot's token":        {outcome: engine.Completed, withToken: true},
		"under a budget":              {outcome: engine.Completed, budget: new(int64(1000))},
		"that fails":                  {outcome: engine.Failed},
	} {
		var steps, finish int64
		for range 2 { // The first run also prepares the statements.
			created, err := tasks.Create(admin, engine.NewTask{
				Settings: engine.Settings{BotID: bot.ID, Title: "A task", TimeoutSeconds: 60, MaxAttempts: 1}, TokenBudget: c.budget, Start: true,
			})
			require.NoError(t, err)
			executionID := created.CurrentExecutionID
			claim, err := tasks.Claim(as(accounts.Authenticate(ctx, token)), engine.ClaimRequest{ExecutionID: executionID})
			require.NoError(t, err)
			agent := func() context.Context {
				if c.withToken {
					return as(accounts.Authenticate(ctx, token))
				}
				return as(tasks.Authenticate(ctx, *claim.Secret))
			}

			trips.Store(0)
			_, err = tasks.ReportSteps(agent(), executionID, []engine.StepReport{{Status: new(engine.StepInProgress), TokenUsage: new(int64(5))}, {OrderIndex: 1}})
			require.NoError(t, err)
			steps = trips.Swap(0)
			finished, err := tasks.Finish(agent(), engine.Result{ExecutionID: executionID, Outcome: engine.Outcome(c.outcome)})
			require.NoError(t, err)
			require.Equal(t, c.outcome, finished.Status)
			finish = trips.Load()
		}
		assert.EqualValues(t, 3, steps, "reportSteps %s", name)
		assert.EqualValues(t, 3, finish, "finishExecution %s", name)
	}
}
