package agent_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/agent"
)

func TestRateLimitLastsAsLongAsItsMessageSays(t *testing.T) {
	now := time.Unix(1_900_000_000, 0)
	for words, wait := range map[string]time.Duration{
		"Rate limit exceeded. Try again later.":                 time.Minute,
		"Rate limit reached. Please try again in 820ms.":        time.Minute,
		"Rate limit reached. Please try again in 6m30.5s.":      6*time.Minute + 30500*time.Millisecond,
		"You have hit your usage limit. Try again in ~180 min.": 3 * time.Hour,
		"Usage limit: resets in 2 days, 3 hours and 1 minute":   51*time.Hour + time.Minute,
		"Rate limit reached.; Retry-After: 600 seconds":         10 * time.Minute,
		"429 Your quota will reset after 2h5m.":                 125 * time.Minute,
		"Rate limit: retry in 99999999999999999999 days":        32 * 24 * time.Hour,
	} {
		failure := agent.ProviderError{Message: words}.Explain("It", now)
		assert.Equal(t, agent.CodeRateLimited, failure.Code, words)
		assert.Equal(t, wait, failure.RetryAt.Sub(now), words)
	}
	stale := agent.ProviderError{Status: 429, ResetAt: now.Add(-time.Hour)}
	assert.Equal(t, now.Add(time.Minute), stale.Explain("It", now).RetryAt)
}

func TestOnlyAStatusInAnErrorsMessageCountsAsOne(t *testing.T) {
	for words, retryable := range map[string]bool{
		"unexpected status 502 from the proxy": true, "503 Down": true, "unexpected status 404": false, "line 500 is wrong": false,
	} {
		assert.Equal(t, retryable, agent.ProviderError{Message: words}.Explain("It", time.Time{}).Retryable, words)
	}
}

func TestKeyThatOpenClawHasSetAsideIsStillARefusedOne(t *testing.T) {
	for _, words := range []string{
		`Inline API key for provider "a" is temporarily disabled after a provider auth/billing failure. Retry after about 1 minute`,
		"Provider a has auth issue (skipping all models)",
	} {
		assert.Equal(t, agent.CodeNotLoggedIn, agent.ProviderError{Message: words}.Explain("OpenClaw", time.Time{}).Code, words)
	}
}
