package engine_test

import (
	"testing"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestAPromptThatLeftGitInABadStateIsNotRunAgain(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route", "Test it")
	s.Claim()
	s.FailWith(engine.Failure{Code: "REPOSITORY_STATE", Retryable: true})
	s.ExpectQueue(engine.HeldByRepository, "Test it")
	s.Type("Finish the merge")
	s.Claim()
	s.Complete()
	s.ExpectQueue("", "Test it (running)")
}

func TestAnExecutionThatCompletesAsItIsPausedHoldsTheQueue(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route", "Test it")
	s.Claim()
	s.Pause()
	s.Complete()
	s.ExpectQueue(engine.HeldByPause, "Test it")
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.SetAutoExecute(session, true) }))
	s.ExpectPrompt("Test it")
}
