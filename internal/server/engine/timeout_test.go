package engine_test

import (
	"testing"
	"time"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestOnlyTimeWorkedCountsTowardsTheTimeout(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Pass(2 * time.Hour)
	s.Claim()
	s.Pass(40 * time.Minute)
	s.Pause()
	s.Pass(5 * time.Hour)
	s.Resume()
	s.Pass(20*time.Minute - time.Second)
	s.ExpectStatus(engine.InProgress)
	s.Pass(time.Second)
	s.ExpectStatus(engine.TimedOut)
	s.ExpectQueue(engine.HeldByTimeout, "Add a route (failed)")
}
