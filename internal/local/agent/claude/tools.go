package claude

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/agent"
)

// deliverTool is the only one of Errand's tools that Claude Code gets. Its prompts, steps, questions and end
// already pass through the driver, and a second way for any of them would fight with the first.
const deliverTool = "deliver_file"

// deliverToolOf returns Claude Code's name for the tool.
func deliverToolOf(server *agent.ToolServer) string {
	return "mcp__" + server.Name + "__" + deliverTool
}

// toolArguments hands Claude Code the server, and lets it deliver without asking.
func toolArguments(server *agent.ToolServer) []string {
	if server == nil {
		return nil
	}
	// Anyone on the machine can read a command line, so it only names the variables. Claude Code fills them in from its own.
	env := object{}
	for _, entry := range server.Env {
		name, _, _ := strings.Cut(entry, "=")
		env[name] = "${" + name + "}"
	}
	config, _ := json.Marshal(object{"mcpServers": object{server.Name: object{
		"type": "stdio", "command": server.Command, "args": append(slices.Clone(server.Args), "--tool="+deliverTool), "env": env,
		"alwaysLoad": true, // Else the model sees the tool only if it searches for it.
	}}})
	return []string{"--mcp-config=" + string(config), "--allowedTools=" + deliverToolOf(server)}
}

func toolEnvironment(server *agent.ToolServer) []string {
	if server == nil {
		return nil
	}
	return server.Env
}
