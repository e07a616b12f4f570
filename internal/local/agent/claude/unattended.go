package claude

import (
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/sandbox"
)

var (
	fileTools = []string{"Edit", "Glob", "Grep", "MultiEdit", "NotebookEdit", "Read", "Write"}
	// shellTools have a line of shell as their input's command.
	shellTools = []string{"Bash", "Monitor"}
	// otherConfinedTools are further tools that act only inside the sandbox. Tools that act through Anthropic's service
	// are not listed.
	otherConfinedTools = []string{"Agent", "LSP", "ListMcpResourcesTool", "ReadMcpResourceTool", "Skill", "WebFetch", "WebSearch"}
)

func (u *toolUse) forRules() agent.ToolUse {
	use := agent.ToolUse{Tool: u.Tool, Dir: u.Dir}
	if slices.Contains(shellTools, u.Tool) {
		use.Command = decode[struct{ Command string }](u.Input).Command
	}
	return use
}

// beforeTool applies Errand's rules. It does so in a hook, because Claude Code asks for no permission where its own
// settings or its mode allow a tool.
func (r *run) beforeTool(id string, use *toolUse) {
	p := r.process
	if !r.host.MustAsk(use.forRules()) {
		p.respond(id, object{})
		return
	}
	r.pendingRequests.start(id, func(ctx context.Context) {
		decision, err := r.askPerson(ctx, &request{ToolName: use.Tool, ToolUseID: use.ID, Input: use.Input}, use.forRules())
		if err != nil {
			decision = unanswered(err)
		}
		reply := object{}
		if decision["behavior"] == allow {
			r.pendingRequests.approved.Store(use.ID, true)
		} else {
			reply["hookSpecificOutput"] = object{"hookEventName": beforeTool, "permissionDecision": deny, "permissionDecisionReason": decision["message"]}
		}
		if ctx.Err() == nil {
			p.respond(id, reply)
		}
	})
}

// needsNoQuestion reports whether a request is approved automatically because of the full sandbox. It is not if the
// operator chose a permission mode, or if a rule or a hook in Claude Code's settings requires the question.
func (r *run) needsNoQuestion(req *request) bool {
	isConfined := slices.Contains(slices.Concat(shellTools, fileTools, otherConfinedTools), req.ToolName) ||
		(strings.HasPrefix(req.ToolName, "mcp__") && !strings.HasPrefix(req.ToolName, "mcp__claude_ai_"))
	isWanted := req.ReasonType == "rule" || req.ReasonType == "hook" || req.MatchedAskRule != nil ||
		(r.driver.hasFlag("--permission-mode") && req.mode != "acceptEdits")
	return r.job.Sandbox.Level() == sandbox.Full && isConfined && !isWanted
}
