package claude

import (
	"encoding/json"
	"slices"
	"strings"
)

const (
	beforeTool      = "PreToolUse"
	afterTool       = "PostToolUse"
	afterFailedTool = "PostToolUseFailure"

	// hookTimeout, in seconds, is about the longest that a JavaScript timer can run: 23 days.
	hookTimeout = 2_000_000
)

// readOnlyTools cannot change the project. Any other tool may, such as one from an MCP server. A subagent's writes show
// up as tool calls of its own.
var readOnlyTools = []string{
	"Agent", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "Glob", "Grep", "ListAgents", "ListMcpResourcesTool",
	"Read", "ReadMcpResourceTool", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TodoWrite", "ToolSearch",
	"WebFetch", "WebSearch",
}

// toolUse is a hook's input.
type toolUse struct {
	ID       string          `json:"tool_use_id"`
	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`
	Subagent string          `json:"agent_id"`
	Dir      string          `json:"cwd"`
	Mode     string          `json:"permission_mode"`
}

func hooks() object {
	all := object{}
	for _, event := range []string{beforeTool, afterTool, afterFailedTool} {
		all[event] = []object{{"hookCallbackIds": []string{event}, "timeout": hookTimeout}}
	}
	return all
}

// hook handles a hook callback, during which Claude Code waits, and replies to it.
func (r *run) hook(id string, req *request) {
	use := decode[toolUse](req.Input)
	if r.mode = use.Mode; req.CallbackID == beforeTool {
		r.beforeTool(id, &use)
		return
	}
	if !slices.Contains(readOnlyTools, use.Tool) && !slices.Contains(ownToolNames(r.job.Tools), use.Tool) {
		r.host.Checkpoint()
	}
	if req.CallbackID == afterTool {
		r.plan.apply(&use)
	}
	r.pendingRequests.approved.Delete(use.ID)
	notes := r.job.Sandbox.TakeNotice()
	if note, ok := r.pendingRequests.notes.LoadAndDelete(use.ID); ok {
		notes = strings.TrimSpace(note.(string) + "\n" + notes)
	}
	reply := object{}
	if notes != "" {
		reply["hookSpecificOutput"] = object{"hookEventName": req.CallbackID, "additionalContext": notes}
	}
	r.process.respond(id, reply)
}
