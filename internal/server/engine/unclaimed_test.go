package engine_test

import (
	"testing"
	"time"

	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestAnExecutionWaitsADayForABotThatIsNotThere(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Pass(5*time.Minute - time.Second)
	s.ExpectEvents()
	s.Pass(time.Second)
	s.ExpectEvents("ExecutionStalled BOT")
	s.Pass(24*time.Hour - 5*time.Minute - time.Second)
	s.ExpectEvents()
	s.Pass(time.Second)
	s.ExpectEvents("ExecutionFinished TIMEOUT UNCLAIMED", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged TIMEOUT", "TaskFailed UNCLAIMED")
}
