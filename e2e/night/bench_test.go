package night

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"
)

// BenchmarkLoneTimer sets one-off schedules through an API that has no worker, one at a time, and
// compares each execution's createdAt, which an "errand worker" process wrote, with its scheduledFor.
func BenchmarkLoneTimer(b *testing.B) {
	// A timer that is due soon wakes the relays. They find a later one by polling.
	for _, lead := range []time.Duration{300 * time.Millisecond, 3 * time.Second} {
		b.Run(fmt.Sprint("lead=", lead), func(b *testing.B) {
			w := newWorld(b, realClock)
			w.startWorker()
			dispatches := w.Admin.Subscribe(`subscription { events { __typename } }`)
			phase := rand.New(rand.NewPCG(1, 1)) // it keeps the timers out of step with the relay's looks
			lateness := func(lead time.Duration) time.Duration {
				at := time.Now().Add(lead + time.Duration(phase.Int64N(int64(time.Second))))
				task := w.create(vars{"schedule": vars{"at": at.Format(time.RFC3339Nano)}})
				for waiting := true; waiting; {
					waiting = dispatches.Next().OK().Get("events.__typename").String() != "ExecutionDispatched"
				}
				run := w.Admin.Do(`query($id: ID!) { task(id: $id) { currentExecution { createdAt scheduledFor } } }`,
					vars{"id": task.Get("id").String()}).Get("task.currentExecution")
				require.WithinDuration(b, at, run.Get("scheduledFor").Time(), time.Millisecond)
				return run.Get("createdAt").Time().Sub(run.Get("scheduledFor").Time())
			}
			lateness(time.Second) // the worker has started

			var late []time.Duration
			for b.Loop() {
				late = append(late, lateness(lead))
			}
			slices.Sort(late)
			early, _ := slices.BinarySearch(late, 0)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(early), "early")
			for name, d := range map[string]time.Duration{"least": late[0], "median": late[len(late)/2], "most": late[len(late)-1]} {
				b.ReportMetric(d.Seconds()*1000, name+"-ms-late")
			}
			require.Zero(b, early)
		})
	}
}

// BenchmarkIdleLoad watches two idle installations side by side, for a second in each iteration. One has no timer but
// the hourly cleanup job, and the other has a million more.
func BenchmarkIdleLoad(b *testing.B) {
	installations := map[string]*idle{"none": newIdle(b, 0), "million": newIdle(b, 1_000_000)}
	for _, i := range installations {
		i.Another() // together, since each tidies a minute after its start
	}
	<-time.After(12 * time.Second) // a connection may keep its statistics to itself for ten
	before := map[string]load{}
	for name, i := range installations {
		before[name] = i.load()
	}
	for b.Loop() {
		<-time.After(time.Second)
	}

	b.ReportMetric(0, "ns/op")
	rates := map[string]load{}
	for name, i := range installations {
		rates[name] = i.load()
		for measure, total := range rates[name] {
			rates[name][measure] = (total - before[name][measure]) / b.Elapsed().Seconds()
			b.ReportMetric(rates[name][measure], measure+"/s-"+name)
		}
	}
	for measure, rate := range rates["million"] {
		b.ReportMetric(rate/rates["none"][measure], measure+"-ratio")
	}
}

// load holds an amount of each measure of a database's work.
type load map[string]float64

// idle is an installation that nobody uses.
type idle struct {
	*world
	statements, nanoseconds atomic.Int64
}

// newIdle returns a stopped installation with timers that are due from tomorrow on.
func newIdle(b *testing.B, timers int) *idle {
	b.Helper()
	i := &idle{}
	i.world = newWorld(b, realClock, afterQuery(func(e *bun.QueryEvent) {
		i.statements.Add(1)
		i.nanoseconds.Add(int64(time.Since(e.StartTime)))
	}).install)
	i.Stop()
	for _, statement := range []string{
		fmt.Sprintf(`INSERT INTO jobs (subject, kind, due_at, hand_over_at)
			SELECT 'task_' || lpad(n::text, 26, '0'), 'slot', due, due
			FROM generate_series(1, %d) n, LATERAL (SELECT now() + interval '1 day' + n * interval '1 second') d (due)`, timers),
		`VACUUM ANALYZE`, // or autovacuum would, while the load is measured
	} {
		_, err := i.sql.Exec(b.Context(), statement)
		require.NoError(b, err)
	}
	return i
}

func (i *idle) load() load {
	return load{
		"statements": float64(i.statements.Load()),
		"ms":         float64(i.nanoseconds.Load()) / 1e6,
		"buffers": float64(i.count(`SELECT sum(heap_blks_hit + heap_blks_read + coalesce(idx_blks_hit + idx_blks_read, 0))::bigint
			FROM pg_statio_user_tables`)),
	}
}
