package acp

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent"
)

// turnSignals collects the signs of failure in a turn's updates. They are needed because Codex and Gemini CLI also
// answer "end_turn" after a failure.
type turnSignals struct {
	// systemError is whether Codex has said that the turn failed. It gives the reason as its last chunk of text.
	systemError bool
	lastChunk   string
	// replyOpen is whether there has been an update since the latest usage report, which Gemini CLI sends at the end of
	// each complete reply.
	replyOpen bool
	// retrying is whether Gemini CLI has discarded a reply and not yet received a replacement.
	retrying bool
}

func (s *turnSignals) note(update gjson.Result) {
	switch update.Get("sessionUpdate").Str {
	case "session_info_update":
		if status := update.Get("_meta.codex.threadStatus.type").Str; status == "systemError" || status == "active" {
			s.systemError = status == "systemError"
		}
	case "agent_message_chunk":
		s.lastChunk, s.replyOpen, s.retrying = update.Get("content.text").Str, true, false
	case "tool_call", "tool_call_update":
		s.replyOpen, s.retrying = true, false
	case "agent_thought_chunk":
		s.retrying = s.retrying || update.Get("_meta.retry").Bool()
	case "usage_update":
		s.replyOpen = false
	}
}

// explainHiddenFailure returns the failure of a turn that the agent reported as successful, or nil if it really was.
func (c *client) explainHiddenFailure(signals turnSignals, prompt string, answer *sdk.PromptResponse) error {
	// Gemini CLI answers slash commands without calling its model. Versions that report no usage for a turn report none
	// for a reply either.
	isCommand := strings.IndexAny(strings.TrimSpace(prompt), "/$") == 0 && answer.Usage != nil && answer.Usage.TotalTokens == 0
	switch {
	case answer.StopReason != sdk.StopReasonEndTurn:
	case signals.systemError:
		words := agent.Excerpt(cmp.Or(strings.TrimSpace(signals.lastChunk), "it gave no reason"))
		return agent.ProviderError{Message: words}.Explain(c.name, c.clock.Now())
	case c.product == geminiCLI && (signals.retrying || signals.replyOpen && answer.Usage != nil && !isCommand):
		return &agent.Error{Retryable: true, Message: c.name + " ended its turn on a reply of its model's that was cut off, blocked or malformed"}
	}
	return nil
}

// quotaResetAt returns the latest reset time of the exceeded limits in a "quota/status_update", or the zero time.
func quotaResetAt(status json.RawMessage) (latest time.Time) {
	for _, usageMeter := range gjson.GetBytes(status, "pools.#.meters|@flatten").Array() {
		if at := usageMeter.Get("resetsAt").Time(); usageMeter.Get("status").Str == "exceeded" && at.After(latest) {
			latest = at
		}
	}
	return latest
}
