package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestUsageNeverFalls(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Claim()
	report := func(totals engine.Usage) error {
		return s.AsBot(func(c *engine.Change, e *engine.Execution) error { return c.ReportUsage(e, totals) })
	}
	early, late := engine.Usage{InputTokens: 5, CostUSD: new(0.1)}, engine.Usage{InputTokens: 10, OutputTokens: 2, CacheReadTokens: 99, CostUSD: new(0.3)}
	s.Must(report(early))
	s.Must(report(late))
	s.Must(report(early))
	s.ExpectEvents("TokenUsageUpdated", "TokenUsageUpdated")
	require.EqualValues(t, 12, s.Latest().TokenUsage())
	require.Equal(t, late, s.Subtasks(s.SessionID)[0].Usage)
	s.ExpectRefusal(fault.CodeInvalidInput, "costUsd", report(engine.Usage{CostUSD: new(-1.0)}))
}
