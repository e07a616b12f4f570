package openclaw

import (
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// readOnlyTools are those of OpenClaw's own that change no file.
var readOnlyTools = []string{
	"read", "ls", "grep", "find", "web_search", "web_fetch", "memory_search", "memory_get", "session_status", "sessions_list", "sessions_history",
}

// lookupTools only search for other tools, so they are not shown as steps.
var lookupTools = []string{"tool_search", "tool_describe"}

// errandTool returns the name of one of Errand's MCP tools without the server prefix, which the operator chooses. It
// returns "" for any other tool.
func errandTool(name string) string {
	for _, tool := range []string{"get_task", "report_steps", "ask_human", "deliver_file", "finish_task"} {
		if strings.HasSuffix(name, "__"+tool) {
			return tool
		}
	}
	return ""
}

// progress turns a transcript's entries into reports.
type progress struct {
	host agent.Host
	// lastText is the agent's latest message in this turn.
	lastText string
	usage    agent.Usage
	cost     float64
	// steps has a step for each tool call. calls maps the id of each call in progress to its step's index.
	steps []agent.Step
	calls map[string]int
	// planned is set once the agent reports its own steps, which steps for tool calls would overwrite.
	planned   bool
	usedTools bool
}

func (p *progress) report(m message) {
	switch m.Role {
	case "assistant":
		p.reportReply(m)
	case "toolResult":
		p.reportResult(m)
	}
}

func (p *progress) reportReply(m message) {
	var tokens int64
	if u := m.Usage; u != nil {
		tokens = u.Input + u.Output + u.CacheWrite
		p.count(*u)
	}
	if m.StopReason == "error" {
		return // Its text is only the gateway's notice. The run's failure has the details.
	}
	for _, b := range m.Content {
		switch {
		case b.Type == "text" && !text.Blank(b.Text):
			p.lastText = text.SanitizeBody(b.Text)
			p.host.Message(agent.Message{Kind: agent.Text, Body: p.lastText})
		case b.Type == "thinking" && !text.Blank(b.Thinking):
			p.host.Message(agent.Message{Kind: agent.Thought, Body: text.SanitizeBody(b.Thinking)})
		case b.Type == "toolCall":
			p.reportCall(b, tokens)
			tokens = 0
		}
	}
}

func (p *progress) count(u usage) {
	p.usage.Input += u.Input
	p.usage.Output += u.Output
	p.usage.CacheRead += u.CacheRead
	p.usage.CacheWrite += u.CacheWrite
	if p.cost += u.Cost.Total; p.cost > 0 { // A model whose prices the gateway lacks costs zero.
		p.usage.CostUSD = new(p.cost)
	}
	p.host.Usage(p.usage)
}

func (p *progress) reportCall(call block, tokens int64) {
	gist, own := agent.Gist(call.Name, call.Arguments), errandTool(call.target())
	p.usedTools = true
	p.planned = p.planned || own == "report_steps"
	if !p.planned && own == "" && !slices.Contains(lookupTools, call.Name) {
		p.calls[call.ID] = len(p.steps)
		p.steps = append(p.steps, agent.Step{Index: len(p.steps), Title: gist, Status: agent.StepInProgress, Tokens: tokens})
		p.host.Steps(slices.Clone(p.steps[len(p.steps)-1:]))
	}
	p.host.Message(agent.Message{Kind: agent.ToolCall, Body: gist, Data: agent.CallData(call.ID, call.Name, call.Arguments)})
}

func (p *progress) reportResult(m message) {
	p.host.Message(agent.Message{
		Kind: agent.ToolResult, Body: agent.Excerpt(m.Content.text()),
		Data: agent.Encode(object{"id": m.ToolCallID, "tool": m.ToolName, "isError": m.IsError}),
	})
	if !slices.Contains(slices.Concat(readOnlyTools, lookupTools), m.ToolName) && errandTool(m.ToolName) == "" {
		p.host.Checkpoint()
	}
	if m.IsError {
		p.endCall(m.ToolCallID, agent.StepFailed)
	} else {
		p.endCall(m.ToolCallID, agent.StepCompleted)
	}
}

func (p *progress) endCall(id string, status agent.StepStatus) {
	if i, ok := p.calls[id]; ok {
		delete(p.calls, id)
		p.steps[i].Status = status
		p.host.Steps([]agent.Step{p.steps[i]})
	}
}

// abandonCalls fails the steps of the calls that will have no result.
func (p *progress) abandonCalls() {
	for id := range p.calls {
		p.endCall(id, agent.StepFailed)
	}
}
