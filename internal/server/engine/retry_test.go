package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestARetryableFailureBacksOffUntilTheAttemptsAreUsed(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	for _, wait := range []time.Duration{5 * time.Second, 10 * time.Second} {
		s.Claim()
		s.FailWith(engine.Failure{Retryable: true})
		s.ExpectEvents("ExecutionFinished FAILED AGENT_ERROR", "ExecutionCreated")
		require.WithinRange(t, *s.Latest().NotBefore, s.Now.Add(wait), s.Now.Add(wait+wait/5))
		require.Nil(t, s.TryClaim())
		s.Pass(wait + wait/5)
	}
	s.Claim()
	s.FailWith(engine.Failure{Retryable: true})
	s.ExpectQueue(engine.HeldByFailure, "Add a route (failed)")
	require.Len(t, s.Subtasks(s.SessionID), 1)
}

func TestASpentQuotaHoldsTheBotAndUsesNoAttempt(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Claim()
	reset := s.Now.Add(time.Hour)
	s.FailWith(engine.Failure{Code: "RATE_LIMITED", RetryAt: &reset})
	require.Equal(t, &engine.Wait{Reason: engine.WaitQuota, Until: &reset}, s.Wait(s.Latest().ID))
	require.Nil(t, s.TryClaim())
	s.Pass(time.Hour)
	require.Equal(t, 1, s.Claim().Attempt)
}
