package agenttest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/agent"
)

// FailingAgent is a driver with its real agent, whose provider answers Prompt with a fault for as long as it is asked.
type FailingAgent struct {
	Driver agent.Driver
	Env    []string
	Prompt string
	// HidesReset is for an agent that tells its client nothing of when a quota is reset. The hold is then
	// [agent.UnknownReset].
	HidesReset bool
}

// ConformOnProviderFaults checks that no fault of a provider's ends as a success, and that it is failed, retried or
// held alike for every agent. The checks run in parallel.
func ConformOnProviderFaults(t *testing.T, newAgent func(*testing.T, ProviderFault) FailingAgent) {
	t.Helper()
	for fault, want := range map[ProviderFault]struct {
		code      string
		retryable bool
		hold      time.Duration
	}{
		ServerError:   {retryable: true},
		DroppedStream: {retryable: true},
		EndedStream:   {retryable: true},
		RateLimit:     {agent.CodeRateLimited, true, agent.UnknownReset},
		UsageLimit:    {agent.CodeRateLimited, true, UsageLimitLasts},
		FullContext:   {code: agent.CodeLimitReached},
		RefusedKey:    {code: agent.CodeNotLoggedIn},
		RevokedLogin:  {code: agent.CodeNotLoggedIn},
	} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			subject, began := newAgent(t, fault), time.Now()
			job := NewJob(t, subject.Env)
			job.Prompt = agent.Prompt{ID: "own", Text: subject.Prompt}
			failure := Start(t, subject.Driver, job, NewHost(t)).Fails()
			t.Log(failure.Message)
			assert.Equal(t, want.code, failure.Code)
			assert.Equal(t, want.retryable, failure.Retryable)
			if subject.HidesReset {
				want.hold = min(want.hold, agent.UnknownReset)
			}
			if want.hold == 0 {
				assert.Zero(t, failure.RetryAt)
			} else {
				assert.WithinRange(t, failure.RetryAt, began.Add(want.hold), time.Now().Add(want.hold+2*time.Second))
			}
		})
	}
}
