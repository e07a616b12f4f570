package engine_test

import (
	"testing"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestALeasedExecutionTakesReportsOnlyWithItsSecret(t *testing.T) {
	s := enginetest.NewStory(t)
	s.RunnerID = s.AddRunner(s.BotID, "app")
	s.Start("Add a route")
	s.ExpectRefusal(fault.CodeForbidden, "report with the secret", s.ReportAs(s.BotActor(s.BotID), s.Claim().ID, (*engine.Change).RenewLease))
}
