package engine_test

import (
	"testing"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestARepeatedFinishSucceedsAndAnotherIsRefused(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	e := s.Claim()
	s.Fail()
	s.ExpectEvents("ExecutionFinished FAILED AGENT_ERROR", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged FAILED", "TaskFailed AGENT_ERROR")
	s.Fail()
	s.ExpectEvents()
	s.ExpectRefusal(fault.CodeConflict, "FAILED already", s.Finish(e.ID, engine.Result{Outcome: engine.Outcome(engine.Completed)}))
	s.ExpectRefusal(fault.CodeInvalidInput, "goes with the outcome FAILED", s.Finish(e.ID, engine.Result{Outcome: engine.Outcome(engine.Completed), Error: &engine.Failure{}}))
}
