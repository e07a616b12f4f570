package engine_test

import (
	"testing"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestAFailedPromptWaitsForRetry(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route", "Test it")
	s.Claim()
	s.Fail()
	s.ExpectQueue(engine.HeldByFailure, "Add a route (failed)", "Test it")
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.RetryPrompt(session, "") }))
	s.ExpectQueue("", "Add a route (running)", "Test it")
}

func TestSkipContinuesTheQueue(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route", "Test it")
	s.Stop()
	s.ExpectQueue(engine.HeldByStop, "Add a route (failed)", "Test it")
	skip := func(c *engine.Change, session *engine.Session) error { return c.SkipPrompt(session, "") }
	s.Must(s.ToSession(skip))
	s.ExpectQueue("", "Test it (running)")
	s.ExpectRefusal(fault.CodeConflict, "nothing to skip", s.ToSession(skip))
}
