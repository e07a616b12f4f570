package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent"
)

// Rules use Claude Code's names for tools, so that one rule applies to every agent.
const (
	toolShell    = "Bash"
	toolEdit     = "Edit"
	toolExitPlan = "ExitPlanMode"
	toolQuestion = "AskUserQuestion"
)

var (
	toolsByKind = map[sdk.ToolKind]string{
		sdk.ToolKindExecute: toolShell, sdk.ToolKindEdit: toolEdit, sdk.ToolKindDelete: toolEdit, sdk.ToolKindMove: toolEdit,
		sdk.ToolKindRead: "Read", sdk.ToolKindSearch: "Grep", sdk.ToolKindFetch: "WebFetch", sdk.ToolKindSwitchMode: toolExitPlan,
	}
	// toolsByName maps the tools whose ACP kind would give the wrong name.
	toolsByName = map[string]string{
		"apply_patch": toolEdit, "web_search": "WebSearch", "google_web_search": "WebSearch", "websearch": "WebSearch",
		"exit_plan_mode": toolExitPlan, "switch_to_act_mode": toolExitPlan, "plan_exit": toolExitPlan,
		"ask_user": toolQuestion, "ask_question": toolQuestion,
	}
	// decisions are the tools that ask for a person's decision, which no sandbox can replace. Codex's
	// request_permissions would let later commands run without asking, and OpenCode's doom_loop asks whether to keep
	// repeating a call.
	decisions = []string{toolExitPlan, toolQuestion, "request_permissions", "doom_loop"}

	notInToolName = regexp.MustCompile(`[^\pL\pN_.:/@-]+`)
	// geminiPlace is how Gemini CLI says where a command runs. It may add a description, and " [background]".
	geminiPlace = regexp.MustCompile(`(?s)\[(?:current working directory .*?|in (.*?))\](?: \(| \[background\]$|$)`)
)

// useOf converts a call that the agent asks about into the form that rules match.
func (r *run) useOf(c *toolCall, tool string) agent.ToolUse {
	use := agent.ToolUse{Tool: notInToolName.ReplaceAllString(tool, "_")}
	// Other tools may also have a field named "command". A rule that allows that command must not allow such a tool.
	if runsShell := use.Tool == toolShell; runsShell || c.Kind == "" || c.Kind == sdk.ToolKindOther {
		use.Command, use.Dir = r.client.commandOf(c)
		if runsShell && use.Command == "" || !runsShell && isExact(use.Command) {
			use.Command = inexactLine(cmp.Or(use.Command, c.Title))
		}
	}
	if use.Dir != "" && !filepath.IsAbs(use.Dir) {
		use.Dir = filepath.Join(r.job.Dir, use.Dir)
	}
	if use.Dir == r.job.Dir {
		use.Dir = ""
	}
	// A rule that denies or asks may also use the tool name that a question shows.
	if shown := (agent.ToolUse{Tool: c.tool()}); r.host.MustAsk(shown) && !r.host.MustAsk(agent.ToolUse{Tool: use.Tool}) {
		use.Tool = shown.Tool
	}
	return use
}

// toolName returns the name by which rules know a call's tool. meta is that of the call in a request for permission.
func (c *client) toolName(call *toolCall, meta sdk.Meta) string {
	input, own := gjson.ParseBytes(call.RawInput), c.ownName(call)
	switch mcp := gjson.GetBytes(agent.Encode(meta), "gemini-cli.mcp"); {
	case mcp.Exists():
		return mcpTool(mcp.Get("server_name").Str, mcp.Get("tool_name").Str)
	case c.isCodex() && input.Get("server").Exists():
		return mcpTool(input.Get("server").Str, input.Get("tool").Str)
	case c.isCodex() && input.Get("serverName").Exists(): // An MCP server asks something of its own.
		return toolQuestion
	case c.product == cline && strings.Contains(own, "__"):
		return "mcp__" + own
	}
	return cmp.Or(toolsByName[own], toolsByKind[call.Kind], own, call.tool())
}

func mcpTool(server, tool string) string { return "mcp__" + server + "__" + tool }

// ownName returns the agent's name for a call's tool, or "" if it gives none.
func (c *client) ownName(call *toolCall) string {
	switch name, _, found := strings.Cut(string(call.ToolCallId), "__"); {
	case call.Name != nil:
		return *call.Name
	case c.product == geminiCLI && found:
		return name
	case c.product == cline:
		name, _, _ = strings.Cut(call.Title, ": ")
		return name
	case call.hasBareTitle():
		return call.Title
	}
	return ""
}

// commandOf returns the shell line that a call runs, and the directory if the call names one.
func (c *client) commandOf(call *toolCall) (line, dir string) {
	if c.product == geminiCLI && call.Kind == sdk.ToolKindExecute {
		return geminiCommand(call)
	}
	var input any
	_ = json.Unmarshal(call.RawInput, &input) // It may have none.
	dir = cmp.Or(gjson.GetBytes(call.RawInput, "cwd").Str, gjson.GetBytes(call.RawInput, "workdir").Str)
	if c.isCodex() {
		return codexLine(input), dir
	}
	return lineOf(input), dir
}

// geminiCommand extracts the command from a call's title. Versions that append the directory to the title may also put
// the model's description in place of the command, so the title counts as exact only if the directory is reported
// separately.
func geminiCommand(call *toolCall) (line, dir string) {
	for _, part := range call.Content {
		if part.Content == nil {
			continue
		}
		explanation := textOf(part.Content.Content)
		if place := geminiPlace.FindStringSubmatch(explanation); place != nil && strings.HasPrefix(explanation, place[0]) {
			return call.Title, place[1]
		}
	}
	if place := geminiPlace.FindStringSubmatch(call.Title); place != nil {
		before, _, _ := strings.Cut(call.Title, place[0])
		return inexactLine(before + "\n" + call.Title), place[1]
	}
	return inexactLine(call.Title), ""
}
