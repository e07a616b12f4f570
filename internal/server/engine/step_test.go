package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestStepsAreUpdatedByIndexAndEndWithTheirExecution(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	executionID := s.Claim().ID
	report := func(steps ...engine.StepReport) error {
		return s.AsBot(func(c *engine.Change, e *engine.Execution) error { return c.ReportSteps(e, steps) })
	}
	working := engine.StepReport{Title: new("Read"), Status: new(engine.StepInProgress), TokenUsage: new(int64(30))}
	s.Must(report(working, engine.StepReport{OrderIndex: 1, Duration: new(4)}))
	s.Must(report(working))
	s.ExpectEvents("StepUpdated", "TokenUsageUpdated")
	s.ExpectRefusal(fault.CodeInvalidInput, "orderIndex", report(engine.StepReport{OrderIndex: -1}))
	s.ExpectRefusal(fault.CodeLimitExceeded, "at most 1000", report(make([]engine.StepReport, 1001)...))

	s.Pass(7 * time.Second)
	s.Complete()
	steps := s.Steps(executionID)
	require.Equal(t, []engine.StepStatus{engine.StepCompleted, engine.StepPending}, []engine.StepStatus{steps[0].Status, steps[1].Status})
	require.Equal(t, []int{7, 4}, []int{*steps[0].Duration(), *steps[1].Duration()})
	require.EqualValues(t, 30, s.Latest().TokenUsage())
}
