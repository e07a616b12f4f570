package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

// spendDollars reports the latest execution's cost so far.
func spendDollars(s *enginetest.Story, total float64) {
	s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
		return c.ReportUsage(e, engine.Usage{CostUSD: &total})
	}))
}

func haltPrompt(s *enginetest.Story) string {
	return enginetest.Get[engine.Intervention](s.World, s.Latest().HaltQuestionID).Prompt
}

// capped begins a story whose execution has been halted by a workspace's cap of $1, at 14:30 in Kolkata.
func capped(t *testing.T) *enginetest.Story {
	t.Helper()
	s := enginetest.NewStory(t)
	s.Must(s.SetDailyCap(engine.DailyCapInput{MaxCostUSD: new(1.0), Timezone: "Asia/Kolkata"}))
	s.Start("Add a route", "Test it")
	s.Claim()
	spendDollars(s, 0.99)
	s.ExpectStatus(engine.InProgress)
	spendDollars(s, 1)
	require.Contains(t, haltPrompt(s), "The workspace has spent $1.00 today, and its daily cap is $1.00.")
	s.ForgetEvents()
	return s
}

const untilMidnight = 9*time.Hour + 30*time.Minute

func TestADailyCapHaltsWorkUntilMidnightInItsZone(t *testing.T) {
	s := capped(t)
	s.Pass(untilMidnight - time.Second)
	s.ExpectEvents()
	s.Pass(time.Second)
	s.ExpectEvents("InterventionExpired", "TaskStatusChanged IN_PROGRESS")
	spendDollars(s, 1.99)
	require.False(t, s.Latest().IsHalted())
	spendDollars(s, 2)
	require.True(t, s.Latest().IsHalted())
}

func TestNothingStartsPastADailyCap(t *testing.T) {
	s := capped(t)
	s.Complete()
	s.ExpectEvents("InterventionExpired", "ExecutionFinished COMPLETED", "ExecutionCreated", "PretaskStarted Test it",
		"TaskStatusChanged IN_PROGRESS", "ExecutionStalled DAILY_CAP")
	require.Equal(t, &engine.Wait{Reason: engine.WaitDailyCap, Until: new(s.Now.Add(untilMidnight))}, s.Wait(s.Latest().ID))
	require.Nil(t, s.TryClaim())
	s.ExpectRefusal(fault.CodeConflict, "DAILY_CAP", s.AsBot((*engine.Change).RenewLease))
	s.Pass(untilMidnight + 5*time.Minute)
	s.ExpectEvents("ExecutionDispatched", "ExecutionStalled BOT")
	s.Claim()
}

func TestWorkThatWasDispatchedBeforeACapWasReachedIsReportedToo(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Must(s.SetDailyCap(engine.DailyCapInput{BotID: s.BotID, MaxTokens: new(int64(1000))}))
	s.Start("Add a route")
	first := s.Claim()
	s.Start("Add another")
	s.Must(s.Report(first.ID, func(c *engine.Change, e *engine.Execution) error {
		return c.ReportUsage(e, engine.Usage{InputTokens: 1500})
	}))
	require.Contains(t, s.PendingQuestions(first.ID)[0].Prompt, "This bot has used 1,500 tokens today, and its daily cap is 1,000.")
	require.Nil(t, s.TryClaim())
	s.ForgetEvents()
	s.Pass(3 * time.Hour)
	s.ExpectEvents("ExecutionStalled DAILY_CAP")
}

func TestRaisingOrRemovingACapResumesItsWork(t *testing.T) {
	for _, limit := range []*float64{new(1.01), nil} {
		s := capped(t)
		s.Must(s.SetDailyCap(engine.DailyCapInput{MaxCostUSD: new(0.5)}))
		s.ExpectEvents()
		s.Must(s.SetDailyCap(engine.DailyCapInput{MaxCostUSD: limit}))
		s.ExpectEvents("InterventionExpired", "TaskStatusChanged IN_PROGRESS")
	}
}

func TestOnlyAnAdminContinuesPastACapAndGrantsTheSameAmountAgain(t *testing.T) {
	s := capped(t)
	s.ExpectRefusal(fault.CodeForbidden, "only an admin", choose(s, s.Latest().HaltQuestionID, "continue"))
	s.Person.IsAdmin = true
	s.Must(choose(s, s.Latest().HaltQuestionID, "continue"))
	spendDollars(s, 1.99)
	s.ExpectStatus(engine.InProgress)
	spendDollars(s, 2)
	s.Person.IsAdmin = false
	s.Must(choose(s, s.Latest().HaltQuestionID, "stop"))
	s.ExpectStatus(engine.Stopped)
}

func TestTotalsThatReplaceTheStepsTokensAreNotCountedTwice(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Must(s.SetDailyCap(engine.DailyCapInput{MaxTokens: new(int64(1000))}))
	s.Start("Add a route")
	s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
		return c.ReportSteps(e, []engine.StepReport{{TokenUsage: new(int64(900))}})
	}))
	for _, total := range []int64{100, 999} {
		s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
			return c.ReportUsage(e, engine.Usage{InputTokens: total})
		}))
	}
	require.False(t, s.Latest().IsHalted())
}

func TestABadCapIsRefused(t *testing.T) {
	s := enginetest.NewStory(t)
	for advice, in := range map[string]engine.DailyCapInput{
		"more than 0":  {MaxCostUSD: new(0.0)},
		"from 1":       {MaxTokens: new(int64(0))},
		"Europe/Paris": {MaxTokens: new(int64(1)), Timezone: "Europe/Pariss"},
	} {
		s.ExpectRefusal(fault.CodeInvalidInput, advice, s.SetDailyCap(in))
	}
}
