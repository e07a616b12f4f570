package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func stall(s *enginetest.Story, kind engine.StallKind, key string) {
	s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
		return c.ReportStall(e, engine.StallReport{Kind: kind, IdempotencyKey: key})
	}))
}

func TestALoopHaltsTheAgentAndWaitsForAPerson(t *testing.T) {
	s := enginetest.NewStory(t)
	in := s.NewTask("Add a route")
	in.UnansweredSeconds = new(60)
	s.Create(in)
	s.Claim()
	stall(s, engine.StallLoop, "first")
	stall(s, engine.StallLoop, "second")
	s.Pass(48 * time.Hour)
	s.ExpectEvents("InterventionRequested", "TaskStatusChanged PENDING_ACTION")
	s.ExpectRefusal(fault.CodeForbidden, "the server's own", s.AsBot(func(c *engine.Change, e *engine.Execution) error {
		return enginetest.Error(c.Withdraw(e, e.HaltQuestionID))
	}))

	s.Must(choose(s, s.Latest().HaltQuestionID, "continue"))
	stall(s, engine.StallLoop, "first")
	require.False(t, s.Latest().IsHalted())
	stall(s, engine.StallLoop, "third")
	s.Must(choose(s, s.Latest().HaltQuestionID, "stop"))
	s.ExpectStatus(engine.Stopped)
}

func TestASilenceIsReportedOnceAndEndsWithAnySignOfLife(t *testing.T) {
	for name, sign := range map[string]func(*enginetest.Story){
		"a message": func(s *enginetest.Story) {
			s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
				return c.ReportMessages(e, []engine.BotMessage{{Body: "Hi"}})
			}))
		},
		"usage":      func(s *enginetest.Story) { spendDollars(s, 1) },
		"a question": func(s *enginetest.Story) { ask(s, yesOrNo) },
		"a check":    func(s *enginetest.Story) { reportChecks(s, tests(engine.CheckRunning)) },
		"a stop":     (*enginetest.Story).Stop,
	} {
		t.Run(name, func(t *testing.T) {
			s := onRunner(t)
			stall(s, engine.StallSilence, "")
			stall(s, engine.StallSilence, "")
			s.ExpectEvents("ExecutionStalled SILENCE")
			require.NotNil(t, s.Latest().SilentSince)
			sign(s)
			require.Nil(t, s.Latest().SilentSince)
		})
	}
}

func TestARunnerThatGoesAwayWithWorkWaitingIsReported(t *testing.T) {
	s := onRunner(t)
	s.Complete()
	s.ForgetEvents()
	s.Pass(3 * time.Hour)
	s.ExpectEvents("ExecutionStalled RUNNER")
	require.True(t, s.Wait(s.Latest().ID).NeedsPerson(s.Latest(), s.Now))
}

func TestAQuotaHoldIsReportedOnce(t *testing.T) {
	s := enginetest.NewStory(t)
	s.BotID = s.AddBot(enginetest.PullBot, 2)
	s.Start("Add a route")
	first := s.Claim()
	s.Start("Add another")
	s.Claim()
	quota := engine.Failure{Code: "RATE_LIMITED", RetryAt: new(s.Now.Add(time.Hour))}
	s.FailWith(quota)
	s.ExpectEvents("BotHeld", "ExecutionFinished FAILED RATE_LIMITED", "ExecutionCreated")
	s.Must(s.Finish(first.ID, engine.Result{Outcome: engine.Outcome(engine.Failed), Error: &quota}))
	s.ExpectEvents("ExecutionFinished FAILED RATE_LIMITED", "ExecutionCreated")
}
