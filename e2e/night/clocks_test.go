package night

import (
	"flag"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/testkit/apptest"
)

// One occurrence of 1,000 schedules costs about 20 s of CPU. The default is still a burst of several batches.
var (
	schedules = flag.Int("schedules", 150, "how many schedules the workers whose clocks disagree run")
	slots     = flag.Int("slots", 3, "for how many slots they run them")
)

// skews gives, for successive occurrences, how many seconds each worker's clock is ahead of the API's when the
// occurrence is due.
var skews = [][3]int{
	{55, 3, 0},   // all find it due, and race
	{50, 0, -50}, // two do
	{0, -5, -55}, // one does, and the others cannot run what it hands over
}

// No clock moves between an occurrence becoming due and its last dispatch, so no job can have waited to be enqueued a
// second time.
func TestWorkersWhoseClocksDisagreeRunEachSlotOnce(t *testing.T) {
	t.Parallel()
	start := time.Now().Truncate(time.Minute)
	w := newWorld(t, clockAt(start))
	for range *schedules {
		w.create(vars{"schedule": vars{"cron": "* * * * *"}})
	}

	var (
		workers         [3]*apptest.Server
		handOvers, runs atomic.Int64
		created         [3]atomic.Int64
	)
	for i := range workers {
		workers[i] = w.Another(clockAt(start), afterQuery(func(e *bun.QueryEvent) {
			switch query := strings.TrimSpace(e.Query); {
			case e.Err != nil:
			case strings.HasPrefix(query, "UPDATE jobs"):
				n, _ := e.Result.RowsAffected()
				handOvers.Add(n)
			case strings.HasPrefix(query, "DELETE FROM jobs WHERE subject"):
				runs.Add(1)
			case strings.HasPrefix(query, `INSERT INTO "executions"`):
				created[i].Add(1)
			}
		}).install)
	}

	for n := range *slots {
		slot := start.Add(time.Duration(n+1) * time.Minute)
		w.endAll()
		w.Clock.Advance(time.Minute)
		for i, worker := range workers {
			worker.Clock.Advance(slot.Add(time.Duration(skews[n%len(skews)][i]) * time.Second).Sub(worker.Clock.Now()))
		}
		w.awaitJobs(slot.Add(time.Minute - time.Second))
		require.Equal(t, *schedules, w.count(`SELECT count(DISTINCT task_id) FROM executions
			WHERE scheduled_for = $1 AND created_at >= $1 AND dispatched_at IS NOT NULL`, slot), "slot %d", n+1)
		t.Logf("slot %d of %d has run", n+1, *slots)
	}
	for _, worker := range workers {
		worker.Stop() // so that a copy which is still under way has had its effect
	}

	all := *schedules * *slots
	require.Equal(t, all, w.count(`SELECT count(*) FROM executions`))
	require.Equal(t, []int{all, all, 0}, []int{w.events("ExecutionCreated"), w.events("ExecutionDispatched"), w.events("RunSkipped")})

	jobs := float64(2 * all) // an occurrence and a dispatch
	t.Logf("%d executions, created %d, %d and %d by each worker; %.2f hand-overs and %.2f runs a job",
		all, created[0].Load(), created[1].Load(), created[2].Load(), float64(handOvers.Load())/jobs, float64(runs.Load())/jobs)
	// A relay may consider a job lost that a relay with a slower clock has just enqueued, but only once.
	require.LessOrEqual(t, float64(handOvers.Load())/jobs, float64(len(workers)))
}

// endAll completes every execution. A request for each one would add half to the cost of the test.
func (w *world) endAll() {
	w.t.Helper()
	_, err := w.sql.Exec(w.t.Context(), `
		UPDATE executions SET status = 'COMPLETED', completed_at = dispatched_at, absent_since = NULL WHERE completed_at IS NULL;
		UPDATE tasks SET status = 'COMPLETED' WHERE status = 'IN_PROGRESS';
		DELETE FROM jobs WHERE kind = 'unclaimed'`)
	require.NoError(w.t, err)
}

// events counts the events of a type, whether they have been numbered or not.
func (w *world) events(eventType string) int {
	w.t.Helper()
	return w.count(`SELECT count(*) FROM (SELECT type FROM events UNION ALL SELECT type FROM pending_events) e WHERE type = $1`, eventType)
}
