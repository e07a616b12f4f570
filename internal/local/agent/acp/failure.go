package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
)

const (
	codeNotACP  = "AGENT_NOT_ACP"
	codeRefused = "AGENT_REFUSED"
	// quotaExceeded is the code of Codex's error for a spent quota.
	quotaExceeded = -32003
)

var authRequired = sdk.NewAuthRequired(nil).Code

// explain converts the error that ended the connection into a failure that says what to fix. Call it after close.
func (c *client) explain(err error) error {
	if _, worded := errors.AsType[*agent.Error](err); worded || err == nil {
		return err
	}
	refusal, refused := errors.AsType[*sdk.RequestError](err)
	what := "failed: " + err.Error()
	var details map[string]any
	switch {
	case refused && (c.speaksACP || refusal.Code == authRequired):
		return c.explainRefusal(refusal)
	case refused:
		what = "answered " + errorText(refusal)
	case errors.Is(err, errNoAnswer):
		what = fmt.Sprintf("gave no answer in %.0f seconds", startTimeout.Seconds())
	case errors.Is(err, errOutputEnded):
		if what, details = "exited", proctree.ExitDetails(c.exit); c.exit != nil {
			what = c.exit.Error()
		}
		what += " before it had finished"
	}
	failure := &agent.Error{Message: c.name + " " + what, Details: details}
	if remarks := c.StderrTail.String(); remarks != "" {
		failure.Message += " (" + remarks + ")"
	}
	// A program that was killed by a signal may work on a retry.
	if _, failure.Retryable = details["signal"]; !c.speaksACP && !failure.Retryable {
		failure.Code = codeNotACP
		failure.Message += `; it does not speak ACP as it was started, so check its arguments, ` +
			`as in "gemini --acp", "cline --acp" or "opencode acp"`
	}
	return failure
}

// explainRefusal classifies a JSON-RPC error. ACP defines few codes, so agents pass on other errors as the provider's
// HTTP status or message.
func (c *client) explainRefusal(refusal *sdk.RequestError) error {
	cause := agent.ProviderError{Status: max(0, refusal.Code), Message: errorText(refusal)}
	resetAt := cmp.Or(gjson.GetBytes(refusal.Data, "resetsAt").Time(), c.quotaResetAt)
	switch {
	case refusal.Code == authRequired:
		cause.Status = http.StatusUnauthorized
	case refusal.Code == quotaExceeded && !resetAt.IsZero(): // With no reset time it may be a spending cap, which waiting does not lift.
		cause.Status, cause.ResetAt = http.StatusTooManyRequests, resetAt
	}
	cause.HidesStatus = c.product == cline
	failure := cause.Explain(c.name, c.clock.Now())
	failure.Details = map[string]any{"acpCode": refusal.Code}
	return failure
}

// errorText returns an error's message together with its data, because the message is often just "Internal error".
func errorText(refusal *sdk.RequestError) string {
	var words struct{ Message, Details string }
	_ = json.Unmarshal(refusal.Data, &words) // Data of another shape is shown as it is.
	said := refusal.Message
	if more := cmp.Or(words.Message, words.Details, string(refusal.Data)); more != null && !strings.Contains(said, more) {
		said += ": " + more
	}
	return agent.Excerpt(said)
}

// explainEmptyTurn classifies a turn that ended normally with no text and no tool call. A slash command may do that. It
// is also how Gemini CLI reports a blocked, empty or malformed model reply, and how OpenCode drops a prompt that looks
// like an unknown command: https://github.com/anomalyco/opencode/issues/27528.
func (c *client) explainEmptyTurn(prompt string, hasUsage bool) error {
	switch words := strings.Fields(prompt); {
	case c.product == geminiCLI:
		return &agent.Error{Retryable: true, Message: c.name + " ended its turn with no reply, as it does when its model's is blocked or malformed"}
	case c.product == openCode && !hasUsage && len(words) > 0 && words[0][0] == '/' && words[0] != "/compact":
		return &agent.Error{Message: fmt.Sprintf(
			"%s took %.100q for a command, and did nothing; name one that it has, or begin the prompt with another word", c.name, words[0])}
	}
	return nil
}

// explainStop returns the failure that a stop reason stands for, or nil if the turn completed.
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
		return failure(agent.CodeLimitReached, "reached its model's token limit; ask for less at once, or start a new session")
	case sdk.StopReasonMaxTurnRequests:
		return failure(agent.CodeLimitReached, "reached its limit of model requests for one prompt; tell it to continue, or raise the limit in its settings")
	case sdk.StopReasonCancelled:
		return failure("", "cancelled its work by itself; send a prompt to have it continue")
	}
	return failure("", fmt.Sprintf("stopped for a reason that ACP does not define, %.100q", reason))
}
