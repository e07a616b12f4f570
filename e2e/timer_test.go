package e2e

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const renew = `mutation($id: ID!) { renewLease(executionId: $id) { execution { leaseExpiresAt } } }`

// pass advances the clock, and then waits for a job that is due later than every timer that this could have fired.
func (w *world) pass(d time.Duration) {
	w.t.Helper()
	w.Clock.Advance(d)
	w.stop(w.dispatched())
}

func TestTheTimeoutCountsOnlyTimeWorked(t *testing.T) {
	w := newWorld(t)
	r := w.dispatched(vars{"timeoutSeconds": 60})
	w.Clock.Advance(time.Hour)
	w.expect("ExecutionStalled")
	w.claim(w.bot, r)
	w.pass(20 * time.Second)
	w.pause(r)
	w.pass(time.Hour)
	w.control("resume", r).OK()
	w.expect("TaskStatusChanged:IN_PROGRESS")
	w.pass(20 * time.Second)
	question := w.ask(r)
	w.pass(time.Hour)
	w.admin.Do(answer, vars{"id": question, "input": vars{"action": "yes"}})
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS")
	w.pass(19 * time.Second)
	require.JSONEq(t, `{"status": "IN_PROGRESS", "duration": 59}`, w.execution(r, `status duration`).Raw)

	w.Clock.Advance(time.Second)
	events := w.expect("ExecutionFinished:TIMEOUT", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:TIMEOUT", "TaskFailed")
	require.Nil(t, events[0].Get("actor").Value())
	w.Clock.Advance(time.Minute)
	require.JSONEq(t, `{"duration": 60, "error": {"code": "TIMEOUT"}}`, w.execution(r, `duration error { code }`).Raw)
}

func TestAHeartbeatRenewsItsRunnersLeasesAndSaysWhatToAskAbout(t *testing.T) {
	w := newWorld(t)
	runnerID, r := w.runner("first"), w.dispatched()
	expect := func(runnerID string, hasWork bool, undisturbed ...string) {
		t.Helper()
		got := w.bot.Do(`mutation($runner: ID!, $id: ID!) { heartbeat(runnerId: $runner, executionIds: [$id]) { hasWork undisturbedIds } }`,
			vars{"runner": runnerID, "id": r.execution}).Get("heartbeat")
		require.Equal(t, hasWork, got.Get("hasWork").Bool())
		require.ElementsMatch(t, undisturbed, texts(got.Get("undisturbedIds")))
	}
	expect(runnerID, true)
	require.Empty(t, w.execution(r, "startedAt").Get("startedAt").Str, "a heartbeat claims nothing")

	w.bot.Do(claim, vars{"input": vars{"executionId": r.execution, "runnerId": runnerID, "leaseSeconds": 60}})
	w.expect("ExecutionClaimed", "SubtaskStarted", "SessionUpdated")
	for range 3 {
		w.pass(59 * time.Second)
		expect(runnerID, false, r.execution)
	}
	require.True(t, w.execution(r, "session { runner { online } }").Get("session.runner.online").Bool())

	renewed := w.execution(r, "leaseExpiresAt").Raw
	w.pass(time.Second)
	expect(w.runner("second"), false)
	require.Equal(t, renewed, w.execution(r, "leaseExpiresAt").Raw, "another runner's heartbeat renews nothing")

	conn, err := pgx.Connect(t.Context(), w.Config.DatabaseURL)
	require.NoError(t, err)
	_, err = conn.Exec(t.Context(), "BEGIN; SELECT FROM tasks FOR UPDATE")
	require.NoError(t, err)
	expect(runnerID, false) // It does not wait for a busy task.
	require.NoError(t, conn.Close(t.Context()))

	w.write(r, "And this")
	expect(runnerID, false)
	require.NotEqual(t, renewed, w.execution(r, "leaseExpiresAt").Raw)

	w.admin.NewBot("other").Try(`mutation($id: ID!) { heartbeat(runnerId: $id) { hasWork } }`, vars{"id": runnerID}).Refused("NOT_FOUND", "runnerId")
}

func TestALeaseBelongsToItsSecretAndLapsesInSilence(t *testing.T) {
	w := newWorld(t)
	r := w.claim(w.bot, w.dispatched(vars{"maxAttempts": 1}), vars{"leaseSeconds": 30})
	w.bot.Try(renew, vars{"id": r.execution}).Refused("FORBIDDEN", "")
	w.bot.Try(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}}).Refused("FORBIDDEN", "")
	for range 3 {
		w.pass(29 * time.Second)
		require.Equal(t, w.Clock.Now().Add(30*time.Second).UTC(), r.agent.Do(renew, vars{"id": r.execution}).Get("renewLease.execution.leaseExpiresAt").Time())
	}

	w.Clock.Advance(30 * time.Second)
	w.expect("ExecutionFinished:FAILED", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:FAILED", "TaskFailed")
	require.JSONEq(t, `{"leaseExpiresAt": null, "error": {"code": "RUNNER_LOST", "retryable": true}}`, w.execution(r, `leaseExpiresAt error { code retryable }`).Raw)
}

func TestAServerThatWasDownGivesRunnersAFullLease(t *testing.T) {
	w := newWorld(t)
	back, lost := w.claim(w.bot, w.dispatched(), vars{"leaseSeconds": 30}), w.claim(w.bot, w.dispatched(vars{"maxAttempts": 1}), vars{"leaseSeconds": 30})
	w.Stop()
	w.Clock.Advance(time.Hour)
	w.Resume()

	w.pass(29 * time.Second)
	back.agent.Do(renew, vars{"id": back.execution})
	w.Clock.Advance(10 * time.Second)
	require.Equal(t, lost.execution, w.expect("ExecutionFinished:FAILED", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:FAILED", "TaskFailed")[0].Get("executionId").String())
	w.complete(back)
}

func TestAnOutageThatTheWorkerSurvivedGivesRunnersAFullLease(t *testing.T) {
	w := newWorld(t)
	r := w.claim(w.bot, w.dispatched(), vars{"leaseSeconds": 30})
	// The database stalls: the server's next heartbeat is blocked for an hour, and then succeeds.
	w.sql(func(ctx context.Context, conn *pgx.Conn) {
		holds := func(query string) func() bool {
			return func() (yes bool) { return conn.QueryRow(ctx, `SELECT EXISTS (`+query+`)`).Scan(&yes) == nil && yes }
		}
		require.Eventually(t, holds(`TABLE attendance`), apptest.Patience, 10*time.Millisecond)
		_, err := conn.Exec(ctx, `BEGIN; LOCK attendance; UPDATE attendance SET seen_at = seen_at - interval '1 hour'`)
		require.NoError(t, err)
		require.Eventually(t, holds(`SELECT FROM pg_locks WHERE NOT granted AND relation = 'attendance'::regclass
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`), apptest.Patience, 10*time.Millisecond)
		w.Clock.Advance(time.Hour)
		_, err = conn.Exec(ctx, `COMMIT`)
		require.NoError(t, err)
	})
	require.Eventually(t, func() bool {
		return w.execution(r, `leaseExpiresAt`).Get("leaseExpiresAt").Time().Equal(w.Clock.Now().Add(30 * time.Second))
	}, apptest.Patience, 10*time.Millisecond)
	w.complete(r)
}

var timedOut = []string{"ExecutionFinished:TIMEOUT", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:TIMEOUT", "TaskFailed"}

// settle waits until no job is due.
func (w *world) settle() {
	w.t.Helper()
	w.sql(func(ctx context.Context, conn *pgx.Conn) {
		require.Eventually(w.t, func() (idle bool) {
			return conn.QueryRow(ctx, `SELECT NOT EXISTS (SELECT FROM jobs WHERE due_at <= $1)`, w.Clock.Now()).Scan(&idle) == nil && idle
		}, apptest.Patience, 5*time.Millisecond)
	})
}

func TestWorkThatNobodyIsThereForEndsAfterADay(t *testing.T) {
	t.Parallel()
	for reason, c := range map[string]struct {
		arrange func(*world)
		advice  string
	}{
		"BOT":     {func(*world) {}, "check that the bot is running"},
		"RUNNER":  {func(*world) {}, "start the runner"},
		"PROJECT": {func(w *world) { w.runner("laptop", "other") }, "--project"},
	} {
		t.Run(reason, func(t *testing.T) {
			w := newWorld(t)
			if reason == "RUNNER" {
				w.runner("laptop", "site")
			}
			r := w.dispatched(vars{"project": "site"})
			w.Clock.Advance(24*time.Hour - time.Second)
			w.settle()
			w.expect("ExecutionStalled")
			c.arrange(w)
			require.Equal(t, reason, w.execution(r, `waitingFor`).Get("waitingFor").String())
			w.Clock.Advance(time.Second)
			ended := w.expect(timedOut...)[0]
			require.Equal(t, "UNCLAIMED", ended.Get("error.code").String())
			require.Contains(t, ended.Get("error.message").String(), c.advice)
		})
	}
}

func TestWaitingForASlotOrAQuotaDoesNotCountAsAbsence(t *testing.T) {
	w := newWorld(t)
	w.admin.Do(`mutation($id: ID!) { updateBot(id: $id, input: {maxConcurrency: 1}) { bot { id } } }`, vars{"id": w.bot.ID})
	busy, r := w.running(vars{"timeoutSeconds": 100 * 3600}), w.dispatched()
	wait := func(d time.Duration, reason string) {
		w.Clock.Advance(d)
		w.settle()
		require.Equal(t, reason, w.execution(r, `waitingFor`).Get("waitingFor").String())
	}
	wait(30*time.Hour, "CONCURRENCY")
	w.stop(w.spendQuota(busy, w.Clock.Now().Add(31*time.Hour)))
	wait(30*time.Hour, "QUOTA")
	wait(23*time.Hour, "BOT")
	require.Equal(t, "BOT", w.expect("ExecutionStalled")[0].Get("reason").String())
	w.Clock.Advance(time.Hour)
	w.expect(timedOut...)
}

func TestAServerThatWasDownGivesBotsTimeToClaim(t *testing.T) {
	w := newWorld(t)
	r := w.dispatched()
	w.Stop()
	w.Clock.Advance(72 * time.Hour)
	w.Resume()
	w.settle()
	w.expect("ExecutionStalled")
	w.claim(w.bot, r)
}

func TestABotThatIsAtWorkIsNotAbsent(t *testing.T) {
	w := newWorld(t)
	w.running(vars{"timeoutSeconds": 100 * 3600})
	next := w.dispatched()
	w.Clock.Advance(30 * time.Hour)
	w.settle()
	w.claim(w.bot, next)
}
