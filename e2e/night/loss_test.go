package night

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/testenv"
)

// recovery is the time within which a lost job must have been done.
const recovery = 15 * time.Second

// lastNight is a whole minute that is in the past on the real clock, but not by so much that an occurrence would
// count as missed.
func lastNight() time.Time { return time.Now().UTC().Truncate(time.Minute).Add(-2 * time.Minute) }

// outcome is a task, and the time of the one thing that must happen to it.
type outcome struct{ kind, task, status, timeColumn string }

// prepare makes n each of schedules and timeouts that are due in a minute, and of executions that wait for their dispatch.
func (w *world) prepare(n int) (outcomes []outcome) {
	w.t.Helper()
	slot := w.Clock.Now().Add(time.Minute)
	for range n {
		scheduled := w.create(vars{"schedule": vars{"cron": fmt.Sprintf("%d %d * * *", slot.Minute(), slot.Hour())}})
		started, running := w.create(vars{"start": true}), w.create(vars{"start": true, "timeoutSeconds": 60})
		w.bot.Do(`mutation($id: ID!) { claimExecution(input: {executionId: $id}) { secret } }`, vars{"id": running.Get("currentExecution.id").String()})
		outcomes = append(outcomes,
			outcome{"slot", scheduled.Get("id").String(), "IN_PROGRESS", "dispatched_at"},
			outcome{"dispatch", started.Get("id").String(), "IN_PROGRESS", "dispatched_at"},
			outcome{"timeout", running.Get("id").String(), "TIMEOUT", "completed_at"})
	}
	return outcomes
}

// awaitHeld waits until one of Asynq's lists has the job for each outcome.
func (w *world) awaitHeld(outcomes []outcome, list func(string, ...asynq.ListOption) ([]*asynq.TaskInfo, error), queue string) {
	w.t.Helper()
	w.await(0, "jobs that are not held", func() (missing int) {
		jobs, _ := list(queue, asynq.PageSize(1000)) // there is no queue before its first job
		kinds := map[string]int{}
		for _, j := range jobs {
			kinds[j.Type]++
		}
		for _, o := range outcomes {
			if kinds[o.kind]--; kinds[o.kind] < 0 {
				missing++
			}
		}
		return missing
	})
	require.Zero(w.t, w.events("ExecutionFinished"))
	require.Equal(w.t, 2*len(outcomes)/3, w.events("ExecutionCreated"))
}

// happenedOnce requires that each outcome happened exactly once. It returns how long after the loss the last one of
// each kind happened, according to the server.
func (w *world) happenedOnce(outcomes []outcome, loss time.Time) map[string]time.Duration {
	w.t.Helper()
	took := map[string]time.Duration{}
	for _, o := range outcomes {
		var at time.Time
		err := w.sql.QueryRow(w.t.Context(), `SELECT `+o.timeColumn+` FROM executions WHERE task_id = $1 AND status = $2`, o.task, o.status).Scan(&at)
		require.NoError(w.t, err, o.kind)
		require.False(w.t, at.Before(loss), "the %s came at %s", o.kind, at)
		took[o.kind] = max(took[o.kind], at.Sub(loss))
	}
	require.Equal(w.t, len(outcomes), w.count(`SELECT count(*) FROM executions`))
	require.Equal(w.t, []int{len(outcomes), len(outcomes), len(outcomes) / 3, 0},
		[]int{w.events("ExecutionCreated"), w.events("ExecutionDispatched"), w.events("ExecutionFinished"), w.events("RunSkipped")})
	return took
}

func TestEverythingHappensOnceAfterRedisIsWiped(t *testing.T) {
	t.Parallel()
	w := newWorld(t, clockAt(lastNight()))
	outcomes := w.prepare(4)
	client, inspector, queue := w.asynq()
	require.NoError(t, inspector.PauseQueue(queue))
	w.Clock.Advance(time.Minute)
	first, second := w.Another(), w.Another()
	w.awaitHeld(outcomes, inspector.ListPendingTasks, queue)

	require.NoError(t, client.FlushAll(t.Context()).Err()) // which also ends the pause
	wiped := w.Clock.Now()
	w.Clock.Advance(recovery)
	w.awaitJobs(w.Clock.Now())
	first.Stop()
	second.Stop()
	w.happenedOnce(outcomes, wiped)
}

func TestEverythingHappensOnceAfterAWorkerIsKilledInTheMiddleOfIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, clockAt(lastNight())) // the workers have the real clock, by which everything is due
	outcomes := w.prepare(2)
	_, inspector, queue := w.asynq()
	locks, err := w.connect().Begin(t.Context())
	require.NoError(t, err)
	_, err = locks.Exec(t.Context(), `SELECT FROM tasks FOR UPDATE`)
	require.NoError(t, err)

	kill := w.startWorker()
	w.awaitHeld(outcomes, inspector.ListActiveTasks, queue)
	w.await(len(outcomes), "handlers that wait for a task's lock", func() int {
		return min(len(outcomes), w.count(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`))
	})
	kill()
	killed := time.Now()
	require.NoError(t, locks.Rollback(t.Context()))

	w.startWorker()
	w.await(0, "jobs left", func() int {
		return w.count(`SELECT count(*) FROM jobs WHERE kind = 'dispatch' OR due_at <= $1`, killed)
	})
	t.Log("after the kill, by the server's timestamps:", w.happenedOnce(outcomes, killed))
}

// startWorker starts "errand worker", and returns the function that sends it SIGKILL and waits for its end.
func (w *world) startWorker() (kill func()) {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), testenv.Binary(w.t), "worker",
		"--database-url", w.Config.DatabaseURL, "--redis-url", w.Config.RedisURL, "--files-dir", w.Config.FilesDir)
	cmd.Env, cmd.Stderr = []string{"GORACE=halt_on_error=1"}, w.t.Output()
	require.NoError(w.t, cmd.Start())
	kill = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	w.t.Cleanup(kill)
	return kill
}
