package engine_test

import (
	"testing"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

// startUndo completes a prompt that has a diff, and has the runner claim its undo.
func startUndo(s *enginetest.Story) {
	s.RunnerID = s.AddRunner(s.BotID, "app")
	s.Start("Add a route")
	subtaskID := s.Claim().SubtaskID
	undo := func(c *engine.Change, session *engine.Session) error {
		return enginetest.Error(c.Undo(session, subtaskID, ""))
	}
	s.ExpectRefusal(fault.CodeConflict, "no diff to undo", s.ToSession(undo))
	s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
		return enginetest.Error(c.ReportSession(e, engine.SessionReport{ExternalID: "conversation"}))
	}))
	checkpoint(s)
	s.Complete()
	s.Must(s.ToSession(undo))
	s.Claim()
}

func TestTheAgentIsToldOnceWhatWasUndone(t *testing.T) {
	s := enginetest.NewStory(t)
	startUndo(s)
	s.Enqueue("Try again")
	s.Enqueue("Test it")
	s.Complete()
	s.ExpectPrompt("Try again\n\n" +
		`(Since your last turn, the user has reverted the file changes made for the prompt "Add a route". Read those files again before you rely on them.)`)
	s.Claim()
	s.Complete()
	s.ExpectPrompt("Test it")
}

func TestAnUndoThatFailsHoldsNothingAndLeavesTheStatus(t *testing.T) {
	s := enginetest.NewStory(t)
	startUndo(s)
	s.Fail()
	s.ExpectEvents("ExecutionFinished FAILED AGENT_ERROR", "TaskStatusChanged COMPLETED")
	s.ExpectQueue("")
}
