package cline

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/history"
)

// uiParser reads the UI file.
type uiParser struct {
	started bool
	// unanswered is whether the latest tool call has shown no output. The output is then in the next request.
	unanswered bool
	// held is a partial message, of which a fuller copy may follow.
	held []event
}

func (p *uiParser) parse(m gjson.Result) []event {
	kind := cmp.Or(m.Get("say").Str, m.Get("ask").Str)
	if kind == "" {
		return nil
	}
	at, body := timeOf(m.Get("ts").Float()), m.Get("text").Str
	var out []event
	if !p.started {
		p.started = true
		if kind == "text" || kind == "task" {
			kind = "user_feedback"
		} else if kind != "user_feedback" {
			out = append(out, event{kind: kindPrompt, time: at, missing: true})
		}
	}

	e := uiEvent(kind, body, m)
	e.time, e.checkpointRef = at, checkpointOf(kind, m)
	if held := p.flush(); held != nil && (held[0].kind != e.kind || !strings.HasPrefix(e.body, held[0].body)) {
		out = append(out, held...)
	}
	if m.Get("partial").Bool() && e.isReply() && e.checkpointRef == nil {
		p.held = []event{e}
		return out
	}

	switch e.kind {
	case kindRequest:
		if header := resultHeader.FindString(e.body); header != "" && p.unanswered {
			out = append(out, event{kind: kindResult, time: at, body: e.body[len(header):]})
		}
		p.unanswered = false
	case kindCall:
		p.unanswered = true
	case kindPrompt, kindResult:
		p.unanswered = p.unanswered && e.kind == kindResult && !e.isReply()
	}
	return append(out, e)
}

func (p *uiParser) flush() []event {
	held := p.held
	p.held = nil
	return held
}

// uiEvent converts one UI message to an event. Messages that only control the editor give an empty event.
func uiEvent(kind, body string, m gjson.Result) event {
	switch kind {
	case "user_feedback":
		return event{kind: kindPrompt, body: history.PromptText(body, int(m.Get("images.#").Int()), int(m.Get("files.#").Int()))}
	case "api_req_started", "api_req_finished", "deleted_api_reqs", "subagent_usage":
		e := event{kind: kindRequest, usage: usageOf(body)}
		e.body, e.cwd = splitEnvironment(gjson.Get(body, "request").Str)
		return e
	case "api_req_deleted": // Roo's sum of the requests that a restore removed
		return event{kind: kindRequest, usage: subtractCache(usageOf(body))}
	case "condense_context":
		e := event{kind: kindRequest}
		e.usage.CostUSD = costOf(m.Get("contextCondense.cost"))
		return e
	case "text", "completion_result":
		return event{kind: kindText, body: strings.TrimSuffix(body, "HAS_CHANGES")}
	case "followup", "plan_mode_respond", "plan_mode_response", "act_mode_respond":
		return event{kind: kindText, body: question(body)}
	case "reasoning":
		return event{kind: kindThought, body: cmp.Or(body, m.Get("reasoning").Str)}
	case "tool":
		return call(gjson.Get(body, "tool").Str, fieldsOf(gjson.Parse(body), "tool"))
	case "command":
		return call("execute_command", map[string]string{"command": strings.TrimSuffix(body, "REQ_APP")})
	case "use_mcp_server":
		return call(cmp.Or(gjson.Get(body, "type").Str, "use_mcp_tool"), fieldsOf(gjson.Parse(body), "type"))
	case "browser_action_launch":
		return call("browser_action", map[string]string{"action": "launch", "url": body})
	case "browser_action", "use_subagents":
		return call(kind, fieldsOf(gjson.Parse(body)))
	case "command_output", "mcp_server_response", "subtask_result":
		return event{kind: kindResult, body: body}
	case "browser_action_result":
		return event{kind: kindResult, body: gjson.Get(body, "logs").Str}
	case "error", "api_req_failed", "diff_error":
		return event{kind: kindLog, body: body}
	}
	return event{}
}

// checkpointOf returns the checkpoint that a message names, if any.
func checkpointOf(kind string, m gjson.Result) *checkpointRef {
	hash := func(path string) string {
		return strings.Clone(strings.TrimSpace(strings.TrimPrefix(m.Get(path).Str, "HEAD ")))
	}
	found := checkpointRef{hash: hash("lastCheckpointHash")}
	if kind == "checkpoint_saved" {
		found = checkpointRef{
			hash: cmp.Or(hash("checkpoint.to"), hash("text")), from: hash("checkpoint.from"), roo: true,
			// Roo dropped this field when it began to commit before an edit instead of after.
			beforeEdit: m.Get("checkpoint").IsObject() && !m.Get("checkpoint.isFirst").Exists(),
		}
	}
	if !hashPattern.MatchString(found.hash) {
		return nil
	}
	return &found
}
