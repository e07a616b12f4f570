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
	s.Must(choose(s, s.Latest().HaltQuestionID, "continue"))
	spend(201)
	s.ExpectStatus(engine.InProgress)
	spend(202)
	s.Must(choose(s, s.Latest().HaltQuestionID, "stop"))
	s.ExpectStatus(engine.Stopped)
}

func upToADollar(in *engine.NewTask) { in.MaxCostUSD = new(1.0) }

func TestACostLimitCountsAPromptAndItsFixesTogether(t *testing.T) {
	s := onRunner(t, upToADollar)
	spendDollars(s, 0.7)
	completeWith(s, tests(engine.CheckFailed))
	s.Claim()
	spendDollars(s, 0.3)
	s.ExpectStatus(engine.InProgress)
	spendDollars(s, 0.35)
	require.Equal(t, "This session has cost $1.05, which is past its limit of $1.00. Go on?", haltPrompt(s))
	s.Must(choose(s, s.Latest().HaltQuestionID, "continue"))
	spendDollars(s, 1.35)
	s.ExpectStatus(engine.InProgress)
}

func TestARollbackIsNoWayPastACostLimit(t *testing.T) {
	s := onRunner(t, upToADollar, thenUndo, noFixes)
	spendDollars(s, 2)
	completeWith(s, tests(engine.CheckFailed))
	s.Claim()
	s.Complete()
	s.ExpectQueue(engine.HeldByBudget, "Document it")
}

func TestACostLimitSaysWhenItCouldNotCount(t *testing.T) {
	s := onRunner(t, upToADollar)
	s.Complete()
	note := s.Messages(s.SessionID)[0]
	require.Contains(t, note.Body, "reported no cost, so the limit of $1.00 could not count")
	require.Empty(t, note.AuthorID)
}
