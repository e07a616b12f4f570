package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
	"github.com/errand/errand/internal/server/schedule"
)

// restoreAfter lets time pass in which no job runs, and reports whether the restore leaves the task to a person.
func restoreAfter(s *enginetest.Story, d time.Duration) (needsPerson bool) {
	s.Now = s.Now.Add(d)
	s.Must(s.ToTask(func(c *engine.Change) (err error) {
		needsPerson, err = c.Restore()
		return err
	}))
	return needsPerson
}

func TestARestoreHoldsAnUnfinishedQueueUntilEachPromptIsDealtWith(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route", "Test it")
	s.Claim()
	require.True(t, restoreAfter(s, time.Hour))
	s.Pass(time.Hour)
	s.ExpectQueue(engine.HeldByFailure, "Add a route (failed)", "Test it")
	require.False(t, s.TheSession().AutoExecute)
}

func TestARestoreRunsNoOccurrenceThatFellDueSinceTheBackup(t *testing.T) {
	s := enginetest.NewStory(t)
	hourly(s, schedule.Input{})
	require.False(t, restoreAfter(s, 3*time.Hour))
	s.Pass(time.Second)
	s.ExpectStatus(engine.Upcoming)
	s.Pass(time.Hour)
	s.ExpectStatus(engine.InProgress)

	for late, want := range map[time.Duration]engine.Status{time.Minute: engine.InProgress, 2 * time.Hour: engine.Upcoming} {
		s := enginetest.NewStory(t)
		in := s.NewTask("Once")
		in.Start, in.Schedule = false, &schedule.Input{At: new(s.Now.Add(time.Hour))}
		s.Create(in)
		require.Equal(t, want == engine.Upcoming, restoreAfter(s, late))
		s.Pass(time.Hour)
		s.ExpectStatus(want)
	}
}
