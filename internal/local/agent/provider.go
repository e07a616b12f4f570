package agent

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The codes of failures that every driver reports alike.
const (
	// CodeRateLimited means that a quota is used up. With a RetryAt it uses no attempt, and holds the bot's work until then.
	CodeRateLimited = "RATE_LIMITED"
	// CodeNotLoggedIn means that the agent has no login, or that its provider refuses it.
	CodeNotLoggedIn = "AGENT_NOT_LOGGED_IN"
	// CodeUnknownModel means that the agent cannot use the model that the task names.
	CodeUnknownModel = "UNKNOWN_MODEL"
	// CodeLimitReached means that the same prompt would reach the same limit again, such as that of the model's context.
	CodeLimitReached = "AGENT_LIMIT_REACHED"
)

// UnknownReset is how long a rate limit is assumed to last if the agent does not say.
const UnknownReset = time.Minute

// ProviderError is what an agent passes on about an error from its model's provider. Many agents pass on only the message.
type ProviderError struct {
	// Status is the HTTP status, or 0 if the agent does not report it separately from the message.
	Status  int
	Message string
	// ResetAt is when a used-up quota resets, if the agent reports that separately from the message.
	ResetAt time.Time
	// HidesStatus is set for an agent that never passes on a status. An unrecognized error may then be an outage.
	HidesStatus bool
}

var (
	statusPattern = regexp.MustCompile(`(?i)(?:^|status:? |status code:? |HTTP |\()([45]\d\d)\b`)
	rateLimit     = regexp.MustCompile(`(?i)rate.?limit|usage.?limit|too many requests|resource.exhausted`)
	refusedKey    = regexp.MustCompile(`(?i)authentication.(error|failed)|(invalid|incorrect).(x.)?api.key|api.key.not.valid|unauthorized|` +
		`(token|key|login) (has been |has |was )?(revoked|expired|reported as leaked)|auth/billing failure|has auth(_permanent)? issue`)
	fullContext = regexp.MustCompile(`(?i)context.(window|length|overflow)|prompt is too long|exceeds the maximum number of tokens`)
	outage      = regexp.MustCompile(`(?i)overloaded|high demand|at capacity|internal server error|service unavailable|bad gateway|timed out|` +
		`fetch failed|ECONN(RESET|REFUSED)|stream (disconnected|ended|closed)|connection (failed|error|was closed|reset|refused)`)
	waitWords = regexp.MustCompile(`(?i)(?:try again|retry|resets?)[ -](?:in|after):? ~?((?:\d+(?:\.\d+)? ?[a-z]+(?:,? (?:and )?)?)+)`)
	waitPart  = regexp.MustCompile(`(\d+(?:\.\d+)?) ?([a-z]+)`)
)

// IsFullContext reports whether the conversation has outgrown the model's context window.
func (e ProviderError) IsFullContext() bool { return fullContext.MatchString(e.Message) }

// Explain classifies the error as a failure of the named agent, which says whether and when to retry.
func (e ProviderError) Explain(name string, now time.Time) *Error {
	if match := statusPattern.FindStringSubmatch(e.Message); e.Status == 0 && match != nil {
		e.Status, _ = strconv.Atoi(match[1])
	}
	switch {
	case e.Status == http.StatusTooManyRequests, rateLimit.MatchString(e.Message):
		if !e.ResetAt.After(now) {
			e.ResetAt = now.Add(e.Wait())
		}
		return &Error{Code: CodeRateLimited, Retryable: true, RetryAt: e.ResetAt, Message: fmt.Sprintf(
			"%s has reached a rate limit (%s); wait, or raise the account's limit", name, e.Message)}
	case e.Status == http.StatusUnauthorized, refusedKey.MatchString(e.Message):
		return &Error{Code: CodeNotLoggedIn, Message: fmt.Sprintf(
			"%s is not logged in (%s); log in to it in a terminal as the user that it runs as, or give it a valid API key", name, e.Message)}
	case e.IsFullContext():
		return &Error{Code: CodeLimitReached, Message: fmt.Sprintf(
			"%s has filled its model's context (%s); ask for less at once, or start a new session", name, e.Message)}
	}
	return &Error{
		Message:   name + " failed: " + e.Message,
		Retryable: e.Status/100 == 5 || e.Status == http.StatusRequestTimeout || e.HidesStatus || outage.MatchString(e.Message),
	}
}

var waitUnits = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "second": time.Second, "m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "d": 24 * time.Hour, "day": 24 * time.Hour, "ms": time.Millisecond,
}

// Wait returns how long a rate limit lasts, parsed from text such as "try again in 2h 5m". It is at least [UnknownReset].
func (e ProviderError) Wait() (wait time.Duration) {
	const longest = 32 * 24 * time.Hour // No provider's quota lasts longer than a month.
	for _, part := range waitPart.FindAllStringSubmatch(strings.ToLower(waitWords.FindString(e.Message)), -1) {
		count, _ := strconv.ParseFloat(part[1], 64)
		unit, known := waitUnits[part[2]]
		if !known {
			unit = waitUnits[strings.TrimSuffix(part[2], "s")]
		}
		wait = time.Duration(min(float64(wait)+count*float64(unit), float64(longest)))
	}
	return max(wait, UnknownReset)
}
