package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestAConversationHasOneSession(t *testing.T) {
	s := enginetest.NewStory(t)
	in := engine.NewSession{BotID: s.BotID, ExternalID: "conversation", Project: "app"}
	for range 2 {
		s.Must(enginetest.Error(s.OpenSession(in)))
	}
	s.ExpectEvents("SessionUpdated")
	for want, other := range map[string]engine.NewSession{
		"keeps its bot":     {BotID: s.AddBot(enginetest.PullBot, 1)},
		"keeps the project": {BotID: s.BotID, Project: "lib"},
		"began without one": {BotID: s.BotID, Worktree: true},
	} {
		other.ExternalID = in.ExternalID
		s.ExpectRefusal(fault.CodeConflict, want, enginetest.Error(s.OpenSession(other)))
	}
	s.Start("Add a route")
	s.ExpectRefusal(fault.CodeInvalidInput, "another session", s.AsBot(func(c *engine.Change, e *engine.Execution) error {
		return enginetest.Error(c.ReportSession(e, engine.SessionReport{ExternalID: in.ExternalID}))
	}))
}

func TestASessionStaysWithItsRunnerUntilItIsReleased(t *testing.T) {
	s := enginetest.NewStory(t)
	s.RunnerID = s.AddRunner(s.BotID, "app")
	s.SetInstructions(s.BotID, "Be brief.")
	s.Start("Add a route", "Test it")
	s.Claim()
	s.ExpectRefusal(fault.CodeConflict, "needs its runner", s.ToSession((*engine.Change).ReleaseSession))
	s.Complete()
	s.RunnerID = s.AddRunner(s.BotID, "app")
	require.Nil(t, s.TryClaim())
	s.Must(s.ToSession((*engine.Change).ReleaseSession))
	s.Claim()
	s.ExpectPrompt("Be brief.\n\nTest it")
}
