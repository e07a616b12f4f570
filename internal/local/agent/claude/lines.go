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

const carryOn = "The connection to the model was lost while you were paused. Continue from where you were."

// handle acts on one line of output. What is not JSON is logged, and a line of an unknown type is ignored.
func (r *run) handle(data []byte) {
	mended := text.Sanitize(string(data))
	var l line
	if _, broken := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(mended), &l)); broken {
		r.say(agent.Log, agent.Excerpt(mended))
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
		r.faults.quota(&l)
	case "control_request":
		r.control(&l)
	case "control_cancel_request":
		r.asks.withdraw(l.RequestID)
	case "control_response":
		r.meter.answered(&l)
	case "result":
		r.result(&l)
	}
}

func (r *run) system(l *line) {
	switch l.Subtype {
	case "init":
		r.planFirst = r.planFirst || (r.conversation == "" && l.PermissionMode == "plan")
	case "status":
		if l.Status == "requesting" {
			r.exists(l.SessionID)
		}
	case "task_notification": // A subagent has ended.
		r.meter.ask(r.process)
	case "compact_boundary":
		r.say(agent.Log, "Claude Code compacted the conversation.")
	case "informational":
		if l.StopsTurn {
			r.faults.veto = agent.Excerpt(l.Content)
		}
		if l.StopsTurn || l.Level == "warning" {
			r.say(agent.Log, agent.Excerpt(l.Content))
		}
	case "session_writes_lost":
		r.say(agent.Log, "Claude Code's disk is full, so later prompts may lack part of this conversation.")
	case "api_retry":
		if err := r.faults.notWorthRetrying(l); err != nil {
			r.fail(err)
			r.process.request("give-up", object{"subtype": "interrupt"})
			return
		}
		r.say(agent.Log, fmt.Sprintf("A request to the model failed (%s); Claude Code tries again.", l.Error))
	}
}

func (r *run) streamed(l *line) {
	switch l.Event.Type {
	case "message_start":
		r.meter.reply = l.Event.Message.Usage
		r.plan.replyBegins()
	case "message_delta":
		r.plan.charge(r.meter.replied(l.Event.Usage))
		r.meter.ask(r.process)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.wasFrozen = false
	}
}

func (r *run) control(l *line) {
	switch {
	case !r.isWorking(): // With no reply, no tool starts.
	case l.Request.Subtype == "hook_callback":
		r.hook(l.RequestID, &l.Request)
	case l.Request.Subtype == "can_use_tool":
		r.ask(l.RequestID, &l.Request)
	default:
		r.process.refuse(l.RequestID, "Errand does not support "+l.Request.Subtype)
	}
}

// result ends a turn. Even after a failed one, the prompts that were sent get theirs: that puts them in the
// conversation, where a retry finds them.
func (r *run) result(l *line) {
	if isLost(l) && !r.lost && r.job.Conversation != "" {
		r.lost = true
		r.process.Dismiss()
		return
	}
	defer func() { r.faults.kind, r.faults.veto = "", "" }()
	r.meter.settle(l)
	if l.StartupFailure == "" && (!l.IsError || r.conversation != "") {
		r.exists(l.SessionID)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.state != working:
		return
	case !l.IsError:
		r.summary = text.SanitizeBody(cmp.Or(l.Result, r.summary))
		r.fail(r.faults.unfinished(l))
	case r.wasFrozen && r.failure == nil && r.faults.isNetwork(l):
		// No connection outlasts a long pause, and that is no fault of the work.
		r.wasFrozen = false
		r.process.send(userLine(uuid.NewString(), agent.Prompt{Text: carryOn}))
		return
	default:
		r.fail(r.faults.explain(l))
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
