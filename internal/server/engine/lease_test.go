package engine_test

import (
	"testing"
	"time"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestASilentRunnerLosesItsExecutionButNotDuringAnOutage(t *testing.T) {
	s := enginetest.NewStory(t)
	s.RunnerID = s.AddRunner(s.BotID, "app")
	s.Start("Add a route")
	s.Claim()
	s.Pass(50 * time.Second)
	s.Must(s.AsBot((*engine.Change).RenewLease))
	s.Pass(50 * time.Second)
	s.OutageEnd = time.Time{}
	s.Pass(10 * time.Minute)
	s.OutageEnd = s.Now
	s.Pass(59 * time.Second)
	s.ExpectEvents()
	s.Pass(time.Second)
	s.ExpectEvents("ExecutionFinished FAILED RUNNER_LOST", "ExecutionCreated")
}
