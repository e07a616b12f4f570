package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestATerminalTakesTheQueueAndAnInterruptedPretaskWaits(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Must(s.OnConversation("conversation", func(c *engine.Change, session *engine.Session) error {
		return enginetest.Error(c.StartTerminalTurn(session, engine.TerminalTurn{ExternalID: "conversation", Prompt: "Add a route"}))
	}))
	s.Enqueue("Test it")
	typed := s.Subtasks(s.SessionID)[0].ID
	end := enginetest.Result(s, s.ToSession, func(c *engine.Change, session *engine.Session) (*engine.TurnEnd, error) {
		return c.EndTerminalTurn(session, typed, true, "")
	})
	require.Equal(t, "Test it", end.Subtask.Prompt)
	s.ForgetEvents()
	s.Must(s.ToSession((*engine.Change).LeaveTerminal))
	s.ExpectEvents("PretaskFailed Test it STOPPED", "SessionUpdated")
	s.ExpectQueue(engine.HeldByInterruption, "Test it (failed)")
}
