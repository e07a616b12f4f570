package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestTheTaskStaysInProgressFromOnePromptToTheNext(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route", "Test it")
	s.Claim()
	s.Complete()
	s.ExpectEvents("ExecutionFinished COMPLETED", "ExecutionCreated", "PretaskStarted Test it", "ExecutionDispatched")
	s.Claim()
	s.Complete()
	s.ExpectEvents("ExecutionFinished COMPLETED", "PretaskCompleted Test it", "PretaskQueueEmpty", "TaskStatusChanged COMPLETED")
	require.Empty(t, s.Jobs())

	s.Enqueue("Document it")
	s.ExpectPrompt("Document it")
}

func TestASessionWaitsWhileAnotherOfItsTaskRuns(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Claim()
	s.Complete()
	earlier := s.SessionID
	s.Must(s.ToTask(func(c *engine.Change) error { return enginetest.Error(c.Restart("")) }))
	s.SessionID = earlier
	s.Enqueue("Test it")
	s.ExpectQueue(engine.HeldByBusyTask, "Test it")
	s.Claim()
	s.Complete()
	s.ExpectQueue("", "Test it (running)")
}
