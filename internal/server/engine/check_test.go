package engine_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

// onRunner begins a story in which a runner has claimed the first of two prompts.
func onRunner(t *testing.T, edits ...func(*engine.NewTask)) *enginetest.Story {
	t.Helper()
	s := enginetest.NewStory(t)
	s.RunnerID = s.AddRunner(s.BotID, "app")
	in := s.NewTask("Add a route", "Document it")
	for _, edit := range edits {
		edit(&in)
	}
	s.Create(in)
	s.Claim()
	return s
}

func noFixes(in *engine.NewTask) { in.FixAttempts = 0 }

func tryChecks(s *enginetest.Story, in engine.ChecksReport) error {
	return s.AsBot(func(c *engine.Change, e *engine.Execution) error { return c.ReportChecks(e, in) })
}

func reportChecks(s *enginetest.Story, checks ...*engine.CheckReport) {
	s.Must(tryChecks(s, engine.ChecksReport{Checks: checks}))
}

func tests(status engine.CheckStatus) *engine.CheckReport {
	return &engine.CheckReport{Name: "test", Status: status}
}

// redTests is what a runner reports when the tests failed before the prompt began.
func redTests(status engine.CheckStatus) *engine.CheckReport {
	return &engine.CheckReport{Name: "test", Status: status, WasFailing: true}
}

// completeWith has the bot report a diff and checks, and finish well. It returns the execution as it was claimed.
func completeWith(s *enginetest.Story, checks ...*engine.CheckReport) *engine.Execution {
	e := s.Latest()
	checkpoint(s)
	reportChecks(s, checks...)
	s.ForgetEvents()
	s.Complete()
	return e
}

func resultOf(s *enginetest.Story, e *engine.Execution) engine.PromptResult {
	return s.Execution(e.ID).Result()
}

func TestAPromptsResultFollowsItsChecks(t *testing.T) {
	lint := func(status engine.CheckStatus) *engine.CheckReport {
		return &engine.CheckReport{Name: "lint", Status: status}
	}
	for name, c := range map[string]struct {
		checks []*engine.CheckReport
		result engine.PromptResult
		hold   engine.HoldReason
	}{
		"none":                          {nil, engine.ResultUnchecked, ""},
		"skipped":                       {[]*engine.CheckReport{tests(engine.CheckSkipped)}, engine.ResultUnchecked, ""},
		"passed":                        {[]*engine.CheckReport{tests(engine.CheckPassed), lint(engine.CheckPassed)}, engine.ResultPassed, ""},
		"passing again":                 {[]*engine.CheckReport{redTests(engine.CheckPassed)}, engine.ResultPassed, ""},
		"already failing":               {[]*engine.CheckReport{redTests(engine.CheckFailed), lint(engine.CheckPassed)}, engine.ResultAlreadyFailing, ""},
		"already failing, and skipped":  {[]*engine.CheckReport{redTests(engine.CheckSkipped)}, engine.ResultAlreadyFailing, ""},
		"unable to run":                 {[]*engine.CheckReport{tests(engine.CheckError)}, engine.ResultCheckError, engine.HeldByChecks},
		"one failed, one unable to run": {[]*engine.CheckReport{tests(engine.CheckFailed), lint(engine.CheckError)}, engine.ResultCheckError, engine.HeldByChecks},
		"without a result":              {[]*engine.CheckReport{tests(engine.CheckPending)}, engine.ResultCheckError, engine.HeldByChecks},
	} {
		t.Run(name, func(t *testing.T) {
			s := onRunner(t)
			require.Equal(t, engine.ResultRunning, s.Latest().Result())
			require.Equal(t, c.result, resultOf(s, completeWith(s, c.checks...)))
			if c.hold == "" {
				s.ExpectQueue("", "Document it (running)")
			} else {
				s.ExpectQueue(c.hold, "Add a route (failed)", "Document it")
				s.ExpectStatus(engine.Failed)
			}
		})
	}
}

func TestAFlakyCheckPassesAndIsMarked(t *testing.T) {
	s := onRunner(t)
	e := completeWith(s, &engine.CheckReport{Name: "test", Status: engine.CheckPassed, IsFlaky: true})
	require.Equal(t, engine.ResultPassed, resultOf(s, e))
	require.True(t, s.Checks(e.ID)[0].IsFlaky)
}

func TestALateReportLosesNoVerdictAndChangesNoBlame(t *testing.T) {
	s := onRunner(t)
	for _, status := range []engine.CheckStatus{engine.CheckPending, engine.CheckPending, engine.CheckRunning, engine.CheckPending} {
		reportChecks(s, tests(status))
	}
	for _, status := range []engine.CheckStatus{engine.CheckFailed, engine.CheckFailed, engine.CheckRunning, engine.CheckPending, engine.CheckSkipped} {
		reportChecks(s, redTests(status))
	}
	s.ExpectEvents("CheckUpdated test PENDING", "CheckUpdated test RUNNING", "CheckUpdated test FAILED")
	e := s.Latest()
	s.Complete()
	require.Equal(t, engine.ResultChecksFailed, resultOf(s, e))
	s.ExpectRefusal(fault.CodeConflict, "FAILED already", s.Report(e.ID, func(c *engine.Change, e *engine.Execution) error {
		return c.ReportChecks(e, engine.ChecksReport{Checks: []*engine.CheckReport{tests(engine.CheckPassed)}})
	}))
}

func TestAReportOfChecksIsBounded(t *testing.T) {
	s := onRunner(t)
	reportChecks(s, &engine.CheckReport{Name: "test", Status: engine.CheckFailed, Output: strings.Repeat("é", 1<<16) + "the end"})
	output := s.Checks(s.Latest().ID)[0].Output
	require.Equal(t, strings.Repeat("é", (64<<10-8)/2)+"the end", output)

	var many []*engine.CheckReport
	for i := range 50 {
		many = append(many, &engine.CheckReport{Name: strconv.Itoa(i), Status: engine.CheckPending})
	}
	s.ExpectRefusal(fault.CodeLimitExceeded, "at most 50", tryChecks(s, engine.ChecksReport{Checks: many}))
	s.ExpectRefusal(fault.CodeInvalidInput, "", tryChecks(s, engine.ChecksReport{Checks: []*engine.CheckReport{{Name: " "}}}))
	s.ExpectRefusal(fault.CodeInvalidInput, "the server's own",
		s.Finish(s.Latest().ID, engine.Result{Outcome: engine.Outcome(engine.Failed), Error: &engine.Failure{Code: "CHECKS_FAILED"}}))
}

func TestARunnerThatIsLostDuringTheChecksRepeatsOnlyThose(t *testing.T) {
	s := onRunner(t)
	s.Type("Call it /health")
	message, lost := s.Unread(s.Latest().ID)[0], s.Latest()
	s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
		return enginetest.Error(c.Acknowledge(e, message.ID))
	}))
	s.Must(tryChecks(s, engine.ChecksReport{Summary: "Added.", Checks: []*engine.CheckReport{
		tests(engine.CheckPassed), {Name: "lint", Status: engine.CheckRunning},
	}}))
	s.Pass(2 * time.Minute)
	s.Must(s.Report(lost.ID, func(c *engine.Change, e *engine.Execution) error {
		return enginetest.Error(c.ReturnMessage(e, message.ID))
	}))
	s.ExpectQueue("", "Call it /health", "Document it")

	retry := s.Claim()
	require.True(t, retry.ChecksOnly)
	checks := s.Checks(retry.ID)
	require.Equal(t, []engine.CheckStatus{engine.CheckPassed, engine.CheckPending}, []engine.CheckStatus{checks[0].Status, checks[1].Status})
	completeWith(s, &engine.CheckReport{Name: "lint", Status: engine.CheckPassed})
	require.Equal(t, engine.ResultPassed, resultOf(s, retry))
	require.Equal(t, "Added.", s.Execution(retry.ID).Summary)
}

func TestSkippingTheChecksOfAnAgentThatFailedDoesNotCountItsWorkAsDone(t *testing.T) {
	for _, retryable := range []bool{true, false} {
		s := onRunner(t)
		reportChecks(s, tests(engine.CheckSkipped))
		failed := s.Latest()
		s.FailWith(engine.Failure{Retryable: retryable})
		require.Equal(t, engine.ResultFailed, resultOf(s, failed))
		if !retryable {
			retryPrompt(s)
		}
		s.ExpectPrompt("Add a route")
		require.False(t, s.Latest().ChecksOnly)
	}
}

func TestAPromptThatIsStoppedDuringItsChecksIsOnlyCheckedAgain(t *testing.T) {
	s := onRunner(t)
	reportChecks(s, tests(engine.CheckRunning))
	prompt := s.Latest()
	s.Stop()
	require.Equal(t, engine.ResultStopped, resultOf(s, prompt))
	require.Equal(t, engine.CheckSkipped, s.Checks(prompt.ID)[0].Status)
	retryPrompt(s)
	require.Equal(t, engine.TriggerCheck, s.Claim().Trigger)
	completeWith(s, tests(engine.CheckPassed))
	require.Equal(t, engine.ResultPassed, resultOf(s, prompt))
}
