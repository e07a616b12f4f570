package job

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/wake"
	"github.com/errand/errand/internal/testkit/testenv"
	"github.com/errand/errand/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type fixture struct {
	*Outbox
	t     *testing.T
	clock *clockwork.FakeClock
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	clock := clockwork.NewFakeClock()
	database, err := db.Open(t.Context(), testenv.Database(t), clock)
	require.NoError(t, err)
	t.Cleanup(func() { _ = database.Close() })
	_, err = database.Migrate(t.Context(), migrations.Files)
	require.NoError(t, err)
	return fixture{NewOutbox(database, wake.NewBus()), t, clock}
}

// set sets the same job once for each wait, in one call.
func (f fixture) set(waits ...time.Duration) {
	var jobs []Job
	for _, wait := range waits {
		jobs = append(jobs, Job{Kind: "kind", Subject: "subject", DueAt: f.db.Now().Add(wait)})
	}
	require.NoError(f.t, f.db.Transact(f.t.Context(), func(tx *db.Tx) error { f.Set(tx, jobs...); return nil }))
}

// dueAfter moves the clock, and returns what the relay then hands over.
func (f fixture) dueAfter(wait time.Duration) (due []Job) {
	f.clock.Advance(wait)
	_, err := relay{Outbox: f.Outbox, hasBacklog: wake.NewSignal(), enqueue: func(_ context.Context, jobs []Job) error {
		due = jobs
		return nil
	}}.poll(f.t.Context(), true)
	require.NoError(f.t, err)
	return due
}

func succeed(context.Context, id.ID) error { return nil }

func TestAJobIsHandedOverFromItsDueTimeUntilItSucceeds(t *testing.T) {
	f := newFixture(t)
	f.set(time.Minute)
	require.Empty(t, f.dueAfter(time.Minute-time.Microsecond))
	due := f.dueAfter(time.Microsecond)
	require.Len(t, due, 1)
	require.Empty(t, f.dueAfter(0))

	require.Error(t, f.Do(t.Context(), due[0], func(context.Context, id.ID) error { return errors.New("failed") }))
	require.Len(t, f.dueAfter(HandOverAgainAfter), 1)
	require.NoError(t, f.Do(t.Context(), due[0], succeed))
	require.Empty(t, f.dueAfter(time.Hour))
}

func TestAJobThatIsSetAgainWhileItRunsIsNotCleared(t *testing.T) {
	f := newFixture(t)
	f.set(0)
	require.NoError(t, f.Do(t.Context(), f.dueAfter(0)[0], func(context.Context, id.ID) error {
		f.set(0)
		return nil
	}))
	require.Len(t, f.dueAfter(0), 1)
}

func TestAWorkerWhoseClockLagsLeavesTheJob(t *testing.T) {
	f := newFixture(t)
	f.set(0)
	lagging := NewOutbox(&db.DB{DB: f.db.DB, Clock: clockwork.NewFakeClockAt(f.clock.Now().Add(-time.Second))}, f.bus)
	require.NoError(t, lagging.Do(t.Context(), f.dueAfter(0)[0], func(context.Context, id.ID) error { return errors.New("ran early") }))
	require.Len(t, f.dueAfter(HandOverAgainAfter), 1)
}

func TestTheLastSettingOfAJobCounts(t *testing.T) {
	f := newFixture(t)
	f.set(0)
	f.set(time.Second, time.Hour)
	require.Empty(t, f.dueAfter(time.Minute))
	due := f.dueAfter(time.Hour)
	require.Len(t, due, 1)

	require.NoError(t, f.db.Transact(t.Context(), func(tx *db.Tx) error { f.Cancel(tx, due...); return nil }))
	require.Empty(t, f.dueAfter(time.Hour))
}

func TestPostponingAJobLeavesItsSuccessorAlone(t *testing.T) {
	f := newFixture(t)
	f.set(0)
	old := f.dueAfter(0)[0]
	require.NoError(t, f.Postpone(t.Context(), old, time.Minute))
	require.Empty(t, f.dueAfter(time.Minute-time.Microsecond))
	require.Len(t, f.dueAfter(time.Microsecond), 1)

	f.set(0)
	require.NoError(t, f.Postpone(t.Context(), old, time.Minute))
	require.Len(t, f.dueAfter(0), 1)
}

func TestTheBacklogHoldsDueJobsThatAreNotWaitingOutAFailure(t *testing.T) {
	f := newFixture(t)
	expect := func(due int64, oldest time.Duration) {
		t.Helper()
		count, age, err := f.Backlog(t.Context())
		require.NoError(t, err)
		require.Equal(t, []any{due, oldest}, []any{count, age})
	}
	f.set(time.Second)
	expect(0, 0)
	f.clock.Advance(time.Minute + time.Second)
	expect(1, time.Minute)
	handedOver := f.dueAfter(0)[0]
	expect(1, time.Minute) // a hand-over succeeds in PostgreSQL even while Redis is down
	require.NoError(t, f.Postpone(t.Context(), handedOver, time.Minute))
	expect(0, 0)
}

// setMany sets jobs that are due now.
func (f fixture) setMany(workspaceID id.ID, kind Kind, n int) {
	jobs := make([]Job, n)
	for i := range jobs {
		jobs[i] = Job{Kind: kind, Subject: id.ID(fmt.Sprint(workspaceID, i)), WorkspaceID: workspaceID, DueAt: f.db.Now()}
	}
	require.NoError(f.t, f.db.Transact(f.t.Context(), func(tx *db.Tx) error { f.Set(tx, jobs...); return nil }))
	f.clock.Advance(time.Microsecond)
}

// countByOwner counts jobs by the first letter of their workspace, and their kind.
func countByOwner(jobs []Job) map[string]int {
	counts := map[string]int{}
	for _, j := range jobs {
		counts[string(j.Subject[:1])+" "+string(j.Kind)]++
	}
	return counts
}

func TestWorkspacesAndKindsTakeTurnsWhenManyJobsAreDue(t *testing.T) {
	f := newFixture(t)
	fromBacklog := func() []Job {
		jobs, err := f.take(t.Context(), takeBacklogSQL, f.db.Now())
		require.NoError(t, err)
		return jobs
	}
	f.setMany("a", "slot", 1000)
	f.setMany("a", "timeout", 1)
	f.setMany("b", "slot", 2)
	require.Equal(t, map[string]int{"a slot": relayBatch}, countByOwner(f.dueAfter(0)))
	require.Equal(t, map[string]int{"a slot": fairShare, "a timeout": 1, "b slot": 2}, countByOwner(f.dueAfter(0)))
	require.Empty(t, f.dueAfter(0))
	require.Equal(t, map[string]int{"a slot": relayBatch}, countByOwner(fromBacklog()))

	f.setMany("c", "slot", 1000)
	require.Len(t, f.dueAfter(0), relayBatch)
	require.InDelta(t, relayBatch/2, countByOwner(fromBacklog())["c slot"], 1)

	due, _, err := f.Backlog(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 2003, due)
}

func TestAJobThatGoesStraightToTheRelayIsHandedOverAgainIfItIsLost(t *testing.T) {
	f := newFixture(t)
	f.isRelaying.Store(true)
	require.Error(t, f.db.Transact(t.Context(), func(tx *db.Tx) error {
		f.Set(tx, Job{Kind: "kind", Subject: "other", DueAt: tx.Now})
		return errors.New("rolled back")
	}))
	f.set(0)
	require.Len(t, f.direct, 1)
	lost := <-f.direct
	require.Empty(t, f.dueAfter(HandOverAgainAfter-time.Microsecond))
	require.Len(t, f.dueAfter(time.Microsecond), 1)
	require.NoError(t, f.Do(t.Context(), *lost, succeed))
	require.Empty(t, f.dueAfter(time.Hour))
}
