package engine_test

import (
	"testing"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestALateStopDoesNotHitTheNextExecution(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route", "Test it")
	seen := s.Claim().ID
	s.Complete()
	s.ExpectRefusal(fault.CodeConflict, "not the task's latest execution", s.ToTask(func(c *engine.Change) error { return c.Stop(seen, false) }))
}

func TestARepeatedDeclineDoesNotUndoTheNextPause(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Claim()
	for range 2 {
		s.Pause()
		s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error { return c.DeclinePause(e, "it cannot halt", "key") }))
	}
	s.ExpectEvents("TaskStatusChanged PAUSED", "MessageAdded", "TaskStatusChanged IN_PROGRESS", "TaskStatusChanged PAUSED")
}
