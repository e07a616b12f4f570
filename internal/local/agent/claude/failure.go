package claude

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
)

const codeStoppedByHook = "AGENT_STOPPED_BY_HOOK"

// shortWait is the longest rate limit that Claude Code may wait out by itself. Longer waits are left to the server,
// which also holds the bot's other work and does not count the wait towards the timeout.
const shortWait = 10 * time.Second

var errStopped = &agent.Error{Message: "Claude Code was stopped"}

// errorTracker collects what Claude Code reports about API errors, and turns it into the run's failure.
type errorTracker struct {
	// spent is whether a subscription's quota is used up and the account cannot pay for extra usage.
	spent   bool
	resetAt time.Time
	// kind is Claude Code's name for this turn's API error, which the result line omits.
	kind string
	// hookMessage is what Claude Code reported when a hook stopped this turn.
	hookMessage string
}

func (f *errorTracker) quota(l *line) {
	hasOverage := l.RateLimit.IsUsingOverage || strings.HasPrefix(l.RateLimit.OverageStatus, "allowed")
	f.spent, f.resetAt = l.RateLimit.Status == "rejected" && !hasOverage, time.Time{}
	if f.spent && l.RateLimit.ResetsAt > 0 {
		f.resetAt = time.Unix(int64(l.RateLimit.ResetsAt), 0)
	}
}

// notWorthRetrying returns the failure if Claude Code is about to spend minutes on a retry that cannot work.
func (f *errorTracker) notWorthRetrying(retry *line) error {
	delay := time.Duration(retry.RetryDelayMS * float64(time.Millisecond))
	switch {
	case retry.UsageLimit.ResetsAt > 0 && delay > shortWait: // The delay is capped at six hours, and a weekly limit lasts longer.
		f.resetAt = time.Unix(int64(retry.UsageLimit.ResetsAt), 0)
		return f.rateLimited("", delay)
	case isRefusedLogin(retry.ErrorStatus, retry.Error) && retry.Attempt > 1: // The first retry may renew a token.
		return notLoggedIn("the API refused its credentials")
	case retry.ErrorStatus == http.StatusTooManyRequests && delay > shortWait:
		return f.rateLimited("", delay)
	case retry.ErrorStatus == http.StatusTooManyRequests && f.spent: // The delay is only Claude Code's own backoff.
		return f.rateLimited("", agent.UnknownReset)
	}
	return nil
}

// unfinished returns the failure of a turn that Claude Code reports as successful although the model never received the
// prompt or never finished. It returns nil for any other turn.
func (f *errorTracker) unfinished(result *line) error {
	switch reason := result.TerminalReason; {
	case f.hookMessage != "" && result.Turns == 0, reason == "hook_stopped":
		return &agent.Error{
			Code: codeStoppedByHook, Message: "a hook in Claude Code's settings stopped the prompt" + inParentheses(f.hookMessage) + "; change the prompt or the hook",
		}
	case reason == "", reason == "completed", reason == "stop_hook_prevented": // A Stop hook runs after the model's final message.
		return nil
	case f.spent:
		return f.rateLimited(reason, agent.UnknownReset)
	default:
		return &agent.Error{
			Message: "Claude Code ended its turn before it had finished" + inParentheses(reason) + "; send a prompt to have it continue",
			Details: map[string]any{"terminalReason": reason},
		}
	}
}

// explain turns a failed turn into the run's failure.
func (f *errorTracker) explain(result *line) error {
	// If there are errors, the result holds only the model's final message.
	errorText := agent.Excerpt(cmp.Or(strings.Join(result.Errors, "; "), result.Result, result.Subtype))
	status, cause := result.APIErrorStatus, agent.ProviderError{Message: errorText}
	switch {
	case strings.HasPrefix(result.Subtype, "error_max_"): // --max-turns or --max-budget-usd, regardless of the quota.
		return &agent.Error{
			Code: agent.CodeLimitReached, Message: "Claude Code has reached a limit" + inParentheses(errorText) + "; tell it to continue, or raise the limit",
		}
	case isRefusedLogin(status, f.kind):
		return notLoggedIn(errorText)
	case f.kind == "model_not_found", status == http.StatusNotFound && strings.Contains(errorText, "model"):
		return &agent.Error{Code: agent.CodeUnknownModel, Message: "Claude Code cannot use its model" + inParentheses(errorText) + "; correct the task's model, and restart it"}
	case cause.IsFullContext():
		return cause.Explain("Claude Code", time.Now())
	case status == http.StatusTooManyRequests, f.kind == "rate_limit", status == 0 && f.spent && !f.isNetwork(result):
		return f.rateLimited(errorText, cause.Wait())
	}
	failure := &agent.Error{
		Message:   "Claude Code failed: " + errorText,
		Retryable: status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || f.isNetwork(result),
	}
	if status != 0 {
		failure.Details = map[string]any{"apiStatus": status}
	}
	return failure
}

// isRefusedLogin checks the error's kind as well as its status, because a revoked login is a 403 and a missing one has no status.
func isRefusedLogin(status int, kind string) bool {
	return status == http.StatusUnauthorized || kind == "authentication_failed"
}

// isNetwork reports whether a request got no complete answer: a refused or broken connection, a timeout, or an overload
// in the middle of a stream.
func (f *errorTracker) isNetwork(result *line) bool {
	return result.APIErrorStatus == 0 && (f.kind == "server_error" || f.kind == "overloaded" || f.kind == "unknown")
}

func (f *errorTracker) rateLimited(errorText string, wait time.Duration) error {
	retryAt := f.resetAt
	if retryAt.IsZero() {
		retryAt = time.Now().Add(wait)
	}
	return &agent.Error{
		Code: agent.CodeRateLimited, Message: "Claude Code has reached a rate limit" + inParentheses(errorText), Retryable: true, RetryAt: retryAt,
	}
}

func notLoggedIn(errorText string) error {
	return &agent.Error{
		Code: agent.CodeNotLoggedIn,
		Message: "Claude Code is not logged in" + inParentheses(errorText) +
			`; run "claude auth login" as the runner's user, or give the runner a valid ANTHROPIC_API_KEY`,
	}
}

// earlyExit returns the failure of a process that exited with work left. If it failed at startup, as with a wrong flag,
// a retry would fail the same way. If it was killed, a retry may work.
func earlyExit(exit error, stderr string) error {
	how := "exited"
	if exit != nil {
		how = exit.Error()
	}
	failure := &agent.Error{
		Message: "Claude Code " + how + " before it had finished" + inParentheses(stderr), Details: proctree.ExitDetails(exit),
	}
	_, failure.Retryable = failure.Details["signal"]
	return failure
}

func inParentheses(errorText string) string {
	if errorText == "" {
		return ""
	}
	return " (" + errorText + ")"
}
