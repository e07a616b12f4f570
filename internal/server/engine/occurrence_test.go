package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine/enginetest"
	"github.com/errand/errand/internal/server/schedule"
)

// hourly creates a task that runs on the hour. The clock starts on one.
func hourly(s *enginetest.Story, policies schedule.Input) {
	in := s.NewTask("Triage")
	in.Start, in.Schedule, policies.Cron = false, &policies, new("0 * * * *")
	s.Create(in)
}

func TestAnOccurrenceIsSkippedWhileTheTaskRuns(t *testing.T) {
	s := enginetest.NewStory(t)
	hourly(s, schedule.Input{})
	s.Pass(2 * time.Hour)
	s.ExpectEvents("ExecutionCreated", "TaskStatusChanged IN_PROGRESS", "ExecutionDispatched", "ExecutionStalled BOT", "RunSkipped OVERLAP")
}

func TestOnlyOneOccurrenceWaits(t *testing.T) {
	s := enginetest.NewStory(t)
	hourly(s, schedule.Input{Overlap: schedule.QueueOverlap})
	s.Pass(time.Hour)
	s.ForgetEvents()
	s.Pass(2 * time.Hour)
	s.ExpectEvents("ExecutionStalled BOT", "TaskUpdated", "RunSkipped OVERLAP")
	s.Complete()
	require.WithinDuration(t, enginetest.Epoch.Add(2*time.Hour), *s.Latest().ScheduledFor, 0)
}

func TestMissedOccurrencesShareOneRunOrOneSkip(t *testing.T) {
	s := enginetest.NewStory(t)
	hourly(s, schedule.Input{})
	s.Now = s.Now.Add(3*time.Hour + 6*time.Minute)
	s.Pass(0)
	s.ExpectEvents("ExecutionCreated", "TaskStatusChanged IN_PROGRESS", "ExecutionDispatched")
	s.Stop()

	hourly(s, schedule.Input{Missed: schedule.SkipMissed})
	s.Now = s.Now.Add(3 * time.Hour)
	s.Pass(0)
	s.ExpectEvents("RunSkipped MISSED")
}
