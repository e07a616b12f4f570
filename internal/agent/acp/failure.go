package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/agent/proctree"
)

const (
	codeNotACP      = "AGENT_NOT_ACP"
	codeNotLoggedIn = "AGENT_NOT_LOGGED_IN"
	codeRefused     = "AGENT_REFUSED"
	codeLimit       = "AGENT_LIMIT_REACHED"
)

// ACP has a code for a missing login alone. Agents pass on the rest as their provider's HTTP status, or in its words.
var (
	authRequired = sdk.NewAuthRequired(nil).Code
	badKey       = regexp.MustCompile(`(?i)authentication.error|invalid.(x.)?api.key|api.key.not.valid|unauthorized`)
	passing      = regexp.MustCompile(`(?i)overloaded|service unavailable|bad gateway|timed out|fetch failed|ECONN(RESET|REFUSED)`)
)

// explain turns what ended the talk with an agent into a failure that says what to change. Call it after close.
func (c *client) explain(err error) error {
	if _, worded := errors.AsType[*agent.Error](err); worded || err == nil {
		return err
	}
	refusal, refused := errors.AsType[*sdk.RequestError](err)
	what := "failed: " + err.Error()
	var details map[string]any
	switch {
	case refused && (c.speaks || refusal.Code == authRequired):
		return c.explainRefusal(refusal)
	case refused:
		what = "answered " + wordsOf(refusal)
	case errors.Is(err, errSilent):
		what = fmt.Sprintf("gave no answer in %.0f seconds", startPatience.Seconds())
	case errors.Is(err, errGone):
		if what, details = "exited", proctree.ExitDetails(c.exit); c.exit != nil {
			what = c.exit.Error()
		}
		what += " before it had finished"
	}
	failure := &agent.Error{Message: c.name + " " + what, Details: details}
	if remarks := c.Remarks.String(); remarks != "" {
		failure.Message += " (" + remarks + ")"
	}
	// A program that was killed may well work next time.
	if _, failure.Retryable = details["signal"]; !c.speaks && !failure.Retryable {
		failure.Code = codeNotACP
		failure.Message += `; it does not speak ACP as it was started, so check its arguments, ` +
			`as in "gemini --acp", "cline --acp" or "opencode acp"`
	}
	return failure
}

func (c *client) explainRefusal(refusal *sdk.RequestError) error {
	said := wordsOf(refusal)
	failure := &agent.Error{Details: map[string]any{"acpCode": refusal.Code}}
	switch {
	case refusal.Code == http.StatusTooManyRequests, agent.TellsOfRateLimit(said):
		failure.Code, failure.Retryable, failure.RetryAt = agent.CodeRateLimited, true, c.clock.Now().Add(agent.UnknownReset)
		failure.Message = fmt.Sprintf("%s has reached a rate limit (%s); wait, or raise the account's limit", c.name, said)
	case refusal.Code == authRequired, refusal.Code == http.StatusUnauthorized, badKey.MatchString(said):
		failure.Code = codeNotLoggedIn
		failure.Message = fmt.Sprintf("%s is not logged in (%s); log in to it in a terminal as the runner's user, "+
			"or put its API key in the runner's environment", c.name, said)
	default:
		failure.Message = c.name + " failed: " + said
		failure.Retryable = refusal.Code/100 == 5 || passing.MatchString(said)
	}
	return failure
}

// wordsOf includes an error's data, because its message is often just "Internal error".
func wordsOf(refusal *sdk.RequestError) string {
	var words struct{ Message, Details string }
	_ = json.Unmarshal(refusal.Data, &words) // Data of another shape is shown as it is.
	said := refusal.Message
	if more := cmp.Or(words.Message, words.Details, string(refusal.Data)); more != null && !strings.Contains(said, more) {
		said += ": " + more
	}
	return agent.Excerpt(said)
}

// explainSilence is for a turn that ended well with no word and no tool call, as a command may. That is also how
// Gemini CLI reports a reply of its model's that was blocked, empty or malformed, and how OpenCode drops a prompt
// that begins like a command which it does not have: https://github.com/anomalyco/opencode/issues/27528.
func (c *client) explainSilence(prompt string, hasUsage bool) error {
	switch words := strings.Fields(prompt); {
	case c.product == geminiCLI:
		return &agent.Error{Retryable: true, Message: c.name + " ended its turn with no reply, as it does when its model's is blocked or malformed"}
	case c.product == openCode && !hasUsage && len(words) > 0 && words[0][0] == '/' && words[0] != "/compact":
		return &agent.Error{Message: fmt.Sprintf(
			"%s took %.100q for a command, and did nothing; name one that it has, or begin the prompt with another word", c.name, words[0])}
	}
	return nil
}

// explainStop returns nil for a turn that has done its work.
func (c *client) explainStop(reason sdk.StopReason) error {
	failure := func(code, what string) error {
		return &agent.Error{Code: code, Message: c.name + " " + what, Details: map[string]any{"stopReason": reason}}
	}
	switch reason {
	case sdk.StopReasonEndTurn:
		return nil
	case sdk.StopReasonRefusal:
		return failure(codeRefused, "refused to go on; reword the prompt")
	case sdk.StopReasonMaxTokens:
		return failure(codeLimit, "reached its model's token limit; ask for less at once, or start a new session")
	case sdk.StopReasonMaxTurnRequests:
		return failure(codeLimit, "reached its limit of model requests for one prompt; tell it to continue, or raise the limit in its settings")
	case sdk.StopReasonCancelled:
		return failure("", "cancelled its work by itself; send a prompt to have it continue")
	}
	return failure("", fmt.Sprintf("stopped for a reason that ACP does not define, %.100q", reason))
}
