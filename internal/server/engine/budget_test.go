package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestPassingTheBudgetHaltsTheAgentUntilAPersonGrantsAnother(t *testing.T) {
	s := enginetest.NewStory(t)
	in := s.NewTask("Add a route")
	in.TokenBudget = new(int64(100))
	s.Create(in)
	s.Claim()
	spend := func(total int64) {
		s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
			return c.ReportUsage(e, engine.Usage{InputTokens: total})
		}))
	}
	spend(100)
	s.ExpectStatus(engine.InProgress)
	spend(101)
	require.True(t, s.Latest().IsHalted())
	s.Must(choose(s, s.Latest().BudgetQuestionID, "continue"))
	spend(201)
	s.ExpectStatus(engine.InProgress)
	spend(202)
	s.Must(choose(s, s.Latest().BudgetQuestionID, "stop"))
	s.ExpectStatus(engine.Stopped)
}
