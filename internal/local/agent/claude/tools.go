package claude

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/agent"
)

// toolsOf returns the tools of Errand's that Claude Code gets. The driver already handles prompts, steps, questions and
// completion, and a second path for any of them would conflict with it.
func toolsOf(server *agent.ToolServer) []string {
	return append([]string{"deliver_file"}, server.TaskTools...)
}

// ownToolNames returns Claude Code's names for those tools.
func ownToolNames(server *agent.ToolServer) (names []string) {
	if server == nil {
		return nil
	}
	for _, tool := range toolsOf(server) {
		names = append(names, "mcp__"+server.Name+"__"+tool)
	}
	return names
}

// toolArguments returns the flags that add the MCP server, and allow its tools without a question.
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
	args := slices.Clone(server.Args)
	for _, tool := range toolsOf(server) {
		args = append(args, "--tool="+tool)
	}
	config, _ := json.Marshal(object{"mcpServers": object{server.Name: object{
		"type": "stdio", "command": server.Command, "args": args, "env": env,
		"alwaysLoad": true, // Otherwise the model sees the tool only if it searches for it.
	}}})
	return []string{"--mcp-config=" + string(config), "--allowedTools=" + strings.Join(ownToolNames(server), ",")}
}

func toolEnvironment(server *agent.ToolServer) []string {
	if server == nil {
		return nil
	}
	return server.Env
}
