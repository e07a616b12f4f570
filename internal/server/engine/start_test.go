package engine_test

import (
	"testing"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestAnUpcomingTaskStartsOnce(t *testing.T) {
	s := enginetest.NewStory(t)
	in := s.NewTask("Add a route", "Test it")
	in.Start = false
	s.Create(in)
	s.ExpectStatus(engine.Upcoming)
	start := func(c *engine.Change) error { return c.Start("key") }
	s.Must(s.ToTask(start))
	s.ExpectEvents("ExecutionCreated", "PretaskQueueChanged", "TaskStatusChanged IN_PROGRESS", "ExecutionDispatched")
	s.ExpectQueue("", "Test it")

	s.Must(s.ToTask(start))
	s.ExpectEvents()
	s.ExpectRefusal(fault.CodeConflict, "IN_PROGRESS, which allows PAUSE, STOP, EDIT, MESSAGE", s.ToTask(func(c *engine.Change) error { return c.Start("another") }))
}
