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

// turnSigns is what a turn's updates tell of how it went. Codex and Gemini CLI answer "end_turn" after a failure too.
type turnSigns struct {
	// systemError is whether Codex has said that the turn failed. It gives the reason as its last chunk of text.
	systemError bool
	lastChunk   string
	// replyOpen is whether anything has happened since the latest usage, which Gemini CLI reports as each reply ends.
	replyOpen bool
	// retrying is whether Gemini CLI has discarded a reply, and has got no better one yet.
	retrying bool
}

func (s *turnSigns) note(update gjson.Result) {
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

// explainHidden returns the failure of a turn that the agent has called a success, or nil if it was one.
func (c *client) explainHidden(signs turnSigns, prompt string, answer *sdk.PromptResponse) error {
	// Gemini CLI answers its own commands without its model. Versions that give no usage for a turn give none for a reply.
	isCommand := strings.IndexAny(strings.TrimSpace(prompt), "/$") == 0 && answer.Usage != nil && answer.Usage.TotalTokens == 0
	switch {
	case answer.StopReason != sdk.StopReasonEndTurn:
	case signs.systemError:
		words := agent.Excerpt(cmp.Or(strings.TrimSpace(signs.lastChunk), "it gave no reason"))
		return agent.ProviderError{Words: words}.Explain(c.name, c.clock.Now())
	case c.product == geminiCLI && (signs.retrying || signs.replyOpen && answer.Usage != nil && !isCommand):
		return &agent.Error{Retryable: true, Message: c.name + " ended its turn on a reply of its model's that was cut off, blocked or malformed"}
	}
	return nil
}

// quotaResetAt returns when the last of the exceeded meters in a "quota/status_update" is reset, or the zero time.
func quotaResetAt(status json.RawMessage) (latest time.Time) {
	for _, meter := range gjson.GetBytes(status, "pools.#.meters|@flatten").Array() {
		if at := meter.Get("resetsAt").Time(); meter.Get("status").Str == "exceeded" && at.After(latest) {
			latest = at
		}
	}
	return latest
}
