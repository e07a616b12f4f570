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

// shortWait is the longest that Claude Code may wait out a rate limit. A longer wait is the server's, which holds
// the bot's other work too and does not count it towards the timeout.
const shortWait = 10 * time.Second

var errStopped = &agent.Error{Message: "Claude Code was stopped"}

// faults explains what goes wrong between Claude Code and the API.
type faults struct {
	// spent is whether a subscription's quota is, and the account may not pay for more.
	spent   bool
	resetAt time.Time
	// kind is Claude Code's word for this turn's API error, which the result leaves out.
	kind string
	// veto is what Claude Code said as a hook stopped this turn.
	veto string
}

func (f *faults) quota(l *line) {
	hasOverage := l.RateLimit.IsUsingOverage || strings.HasPrefix(l.RateLimit.OverageStatus, "allowed")
	f.spent, f.resetAt = l.RateLimit.Status == "rejected" && !hasOverage, time.Time{}
	if f.spent && l.RateLimit.ResetsAt > 0 {
		f.resetAt = time.Unix(int64(l.RateLimit.ResetsAt), 0)
	}
}

// notWorthRetrying returns the failure if Claude Code is about to spend minutes on a retry that cannot work.
func (f *faults) notWorthRetrying(retry *line) error {
	delay := time.Duration(retry.RetryDelayMS * float64(time.Millisecond))
	switch {
	case retry.UsageLimit.ResetsAt > 0 && delay > shortWait: // The delay stops at six hours, and a weekly limit lasts longer.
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

// unfinished returns the failure of a turn that Claude Code calls a success, though the model never got its prompt or
// never came to its end. It returns nil for any other.
func (f *faults) unfinished(result *line) error {
	switch reason := result.TerminalReason; {
	case f.veto != "" && result.Turns == 0, reason == "hook_stopped":
		return &agent.Error{
			Code: codeStoppedByHook, Message: "a hook in Claude Code's settings stopped the prompt" + aside(f.veto) + "; change the prompt or the hook",
		}
	case reason == "", reason == "completed", reason == "stop_hook_prevented": // A Stop hook runs after the last word.
		return nil
	case f.spent:
		return f.rateLimited(reason, agent.UnknownReset)
	default:
		return &agent.Error{
			Message: "Claude Code ended its turn before it had finished" + aside(reason) + "; send a prompt to have it continue",
			Details: map[string]any{"terminalReason": reason},
		}
	}
}

// explain turns a failed turn into the run's failure.
func (f *faults) explain(result *line) error {
	// Beside errors, the result is only the model's last word.
	said := agent.Excerpt(cmp.Or(strings.Join(result.Errors, "; "), result.Result, result.Subtype))
	status, cause := result.APIErrorStatus, agent.ProviderError{Words: said}
	switch {
	case strings.HasPrefix(result.Subtype, "error_max_"): // --max-turns or --max-budget-usd, whatever the quota is.
		return &agent.Error{
			Code: agent.CodeLimitReached, Message: "Claude Code has reached a limit" + aside(said) + "; tell it to continue, or raise the limit",
		}
	case isRefusedLogin(status, f.kind):
		return notLoggedIn(said)
	case cause.IsFullContext():
		return cause.Explain("Claude Code", time.Now())
	case status == http.StatusTooManyRequests, f.kind == "rate_limit", status == 0 && f.spent && !f.isNetwork(result):
		return f.rateLimited(said, cause.Wait())
	}
	failure := &agent.Error{
		Message:   "Claude Code failed: " + said,
		Retryable: status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || f.isNetwork(result),
	}
	if status != 0 {
		failure.Details = map[string]any{"apiStatus": status}
	}
	return failure
}

// isRefusedLogin also goes by Claude Code's word for an error, because a revoked login is a 403, and a missing one has no status.
func isRefusedLogin(status int, kind string) bool {
	return status == http.StatusUnauthorized || kind == "authentication_failed"
}

// isNetwork reports whether a request got no whole answer: a refused or broken connection, a timeout, or an
// overload in the middle of a stream.
func (f *faults) isNetwork(result *line) bool {
	return result.APIErrorStatus == 0 && (f.kind == "server_error" || f.kind == "overloaded" || f.kind == "unknown")
}

func (f *faults) rateLimited(said string, wait time.Duration) error {
	retryAt := f.resetAt
	if retryAt.IsZero() {
		retryAt = time.Now().Add(wait)
	}
	return &agent.Error{
		Code: agent.CodeRateLimited, Message: "Claude Code has reached a rate limit" + aside(said), Retryable: true, RetryAt: retryAt,
	}
}

func notLoggedIn(said string) error {
	return &agent.Error{
		Code: agent.CodeNotLoggedIn,
		Message: "Claude Code is not logged in" + aside(said) +
			`; run "claude auth login" as the runner's user, or give the runner a valid ANTHROPIC_API_KEY`,
	}
}

// earlyExit is the failure of a process that ended with work to do. One that never got going, as with a wrong flag,
// would do the same again; one that was killed may not.
func earlyExit(exit error, stderr string) error {
	how := "exited"
	if exit != nil {
		how = exit.Error()
	}
	failure := &agent.Error{
		Message: "Claude Code " + how + " before it had finished" + aside(stderr), Details: proctree.ExitDetails(exit),
	}
	_, failure.Retryable = failure.Details["signal"]
	return failure
}

func aside(said string) string {
	if said == "" {
		return ""
	}
	return " (" + said + ")"
}
