package claude

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/agent"
)

// deliverTool is the only one of Errand's tools that Claude Code gets. The driver already handles prompts, steps,
// questions and completion, and a second path for any of them would conflict with it.
const deliverTool = "deliver_file"

// deliverToolOf returns Claude Code's name for the tool.
func deliverToolOf(server *agent.ToolServer) string {
	return "mcp__" + server.Name + "__" + deliverTool
}

// toolArguments returns the flags that add the MCP server, and allow its tool without a question.
func toolArguments(server *agent.ToolServer) []string {
	if server == nil {
		return nil
	}
	// Anyone on the machine can read a command line, so it holds only the variables' names. Claude Code expands them
	// from its environment.
	env := object{}
	for _, entry := range server.Env {
		name, _, _ := strings.Cut(entry, "=")
		env[name] = "${" + name + "}"
	}
	config, _ := json.Marshal(object{"mcpServers": object{server.Name: object{
		"type": "stdio", "command": server.Command, "args": append(slices.Clone(server.Args), "--tool="+deliverTool), "env": env,
		"alwaysLoad": true, // Otherwise the model sees the tool only if it searches for it.
	}}})
	return []string{"--mcp-config=" + string(config), "--allowedTools=" + deliverToolOf(server)}
}

func toolEnvironment(server *agent.ToolServer) []string {
	if server == nil {
		return nil
	}
	return server.Env
}
