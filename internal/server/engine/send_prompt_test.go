package engine_test

import (
	"testing"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestATypedPromptRunsAheadOfAFailedOneAndTheSameTextRetriesIt(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Claim()
	s.Fail()
	s.Type("Fix the build")
	s.Claim()
	s.Complete()
	s.ExpectQueue(engine.HeldByFailure, "Add a route (failed)")
	s.Type("Add a route")
	s.ExpectQueue("", "Add a route (running)")
	s.ExpectRefusal(fault.CodeInvalidInput, "must not be empty", s.ToSession(func(c *engine.Change, session *engine.Session) error {
		return enginetest.Error(c.SendPrompt(session, " ", ""))
	}))
}
