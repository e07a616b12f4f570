package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

const continuePrompt = "The connection to the model was lost while you were paused. Continue from where you were."

// handle acts on one line of output. What is not JSON is logged, and a line of an unknown type is ignored.
func (r *run) handle(data []byte) {
	sanitized := text.Sanitize(string(data))
	var l line
	if _, broken := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(sanitized), &l)); broken {
		r.reportMessage(agent.Log, agent.Excerpt(sanitized))
		return
	}
	switch l.Type {
	case "system":
		r.system(&l)
	case "stream_event":
		r.streamed(&l)
	case "assistant":
		r.assistant(&l)
	case "user":
		r.toolResults(&l)
	case "command_lifecycle":
		r.follow(&l)
	case "conversation_reset":
		r.plan.forget()
	case "rate_limit_event":
		r.errorTracker.quota(&l)
	case "control_request":
		r.control(&l)
	case "control_cancel_request":
		r.pendingRequests.withdraw(l.RequestID)
	case "control_response":
		r.usageMeter.answered(&l)
	case "result":
		r.result(&l)
	}
}

func (r *run) system(l *line) {
	switch l.Subtype {
	case "init":
		r.host.Model(l.Model)
		r.planFirst = r.planFirst || (r.conversation == "" && l.PermissionMode == "plan")
	case "status":
		if l.Status == "requesting" {
			r.reportConversation(l.SessionID)
		}
	case "task_notification": // A subagent has ended.
		r.usageMeter.ask(r.process)
	case "compact_boundary":
		r.reportMessage(agent.Log, "Claude Code compacted the conversation.")
	case "informational":
		if l.StopsTurn {
			r.errorTracker.hookMessage = agent.Excerpt(l.Content)
		}
		if l.StopsTurn || l.Level == "warning" {
			r.reportMessage(agent.Log, agent.Excerpt(l.Content))
		}
	case "session_writes_lost":
		r.reportMessage(agent.Log, "Claude Code's disk is full, so later prompts may lack part of this conversation.")
	case "api_retry":
		if err := r.errorTracker.notWorthRetrying(l); err != nil {
			r.fail(err)
			r.process.request("give-up", object{"subtype": "interrupt"})
			return
		}
		r.reportMessage(agent.Log, fmt.Sprintf("A request to the model failed (%s); Claude Code tries again.", l.Error))
	}
}

func (r *run) streamed(l *line) {
	switch l.Event.Type {
	case "message_start":
		r.usageMeter.reply = l.Event.Message.Usage
		r.plan.replyBegins()
	case "message_delta":
		r.plan.charge(r.usageMeter.replied(l.Event.Usage))
		r.usageMeter.ask(r.process)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.wasPaused = false
	}
}

func (r *run) control(l *line) {
	switch {
	case !r.isWorking(): // Without a reply, no tool starts.
	case l.Request.Subtype == "hook_callback":
		r.hook(l.RequestID, &l.Request)
	case l.Request.Subtype == "can_use_tool":
		r.ask(l.RequestID, &l.Request)
	default:
		r.process.refuse(l.RequestID, "Errand does not support "+l.Request.Subtype)
	}
}

// result handles the end of a turn. Even after a failed turn, prompts that were already sent get their own turns. That
// puts them in the conversation, where a retry finds them.
func (r *run) result(l *line) {
	if isLost(l) && !r.lost && r.job.Conversation != "" {
		r.lost = true
		r.process.Shutdown()
		return
	}
	defer func() { r.errorTracker.kind, r.errorTracker.hookMessage = "", "" }()
	r.usageMeter.settle(l)
	if l.StartupFailure == "" && (!l.IsError || r.conversation != "") {
		r.reportConversation(l.SessionID)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.state != working:
		return
	case !l.IsError:
		r.summary = text.SanitizeBody(cmp.Or(l.Result, r.summary))
		r.fail(r.errorTracker.unfinished(l))
	case r.wasPaused && r.failure == nil && r.errorTracker.isNetwork(l):
		// A long pause breaks the connection to the model, which must not fail the run.
		r.wasPaused = false
		r.process.send(userLine(uuid.NewString(), agent.Prompt{Text: continuePrompt}))
		return
	default:
		r.fail(r.errorTracker.explain(l))
		// A turn that fails by an exception never reports the end of the prompts that it began.
		r.sent = slices.DeleteFunc(r.sent, func(p *sentPrompt) bool { return p.began })
	}
	r.busy = false
	r.finishIfIdle()
}

func isLost(l *line) bool {
	return l.StartupFailure == "resume_target_not_found" ||
		(len(l.Errors) > 0 && strings.HasPrefix(l.Errors[0], "No conversation found"))
}
