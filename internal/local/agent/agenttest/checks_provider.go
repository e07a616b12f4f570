package agenttest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/agent"
)

// FailingAgent is a driver with its real agent, whose provider answers Prompt with a fault for as long as it is asked.
type FailingAgent struct {
	Driver agent.Driver
	Env    []string
	Prompt string
}

// expectedFailure describes how a run must fail.
type expectedFailure struct {
	code      string
	retryable bool
	hold      time.Duration
}

// ConformOnProviderFaults checks that no provider error is reported as a success, and that every agent fails, retries
// or holds the bot in the same way for each error.
func ConformOnProviderFaults(t *testing.T, newAgent func(*testing.T, ProviderFault) FailingAgent) {
	t.Helper()
	inParallel := func(verdicts map[ProviderFault]expectedFailure) func(*testing.T) {
		return func(t *testing.T) {
			t.Helper()
			for fault, want := range verdicts {
				t.Run(string(fault), func(t *testing.T) {
					t.Parallel()
					want.check(t, newAgent(t, fault))
				})
			}
		}
	}
	t.Run("Requests", inParallel(map[ProviderFault]expectedFailure{
		ServerError:   {retryable: true},
		DroppedStream: {retryable: true},
		EndedStream:   {retryable: true},
		RateLimit:     {agent.CodeRateLimited, true, agent.UnknownReset},
		UsageLimit:    {agent.CodeRateLimited, true, UsageLimitLasts},
		FullContext:   {code: agent.CodeLimitReached},
	}))
	// These come last, because an agent that serves several runs may stop using a key that was refused.
	t.Run("Logins", inParallel(map[ProviderFault]expectedFailure{
		RefusedKey:   {code: agent.CodeNotLoggedIn},
		RevokedLogin: {code: agent.CodeNotLoggedIn},
	}))
}

func (want expectedFailure) check(t *testing.T, subject FailingAgent) {
	t.Helper()
	job, began := NewJob(t, subject.Env), time.Now()
	job.Prompt = agent.Prompt{ID: "own", Text: subject.Prompt}
	failure := Start(t, subject.Driver, job, NewHost(t)).Fails()
	assert.Equal(t, want.code, failure.Code, failure.Message)
	assert.Equal(t, want.retryable, failure.Retryable, failure.Message)
	if want.hold == 0 {
		assert.Zero(t, failure.RetryAt)
	} else {
		assert.WithinRange(t, failure.RetryAt, began.Add(want.hold), time.Now().Add(want.hold+2*time.Second))
	}
}
