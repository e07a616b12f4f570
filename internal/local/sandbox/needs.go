package sandbox

import (
	"path/filepath"
	"slices"
)

// Needs is what an agent must have to work in a full sandbox, where its home folder is a private one. All paths are
// absolute. Paths that do not exist are ignored, except for Folders and Shared, which are created.
type Needs struct {
	// Program is the agent's path and arguments. The installation that it belongs to can be read, as can the
	// files that its arguments name.
	Program []string
	// Folders are its configuration folders. Each is replaced by a private one, which lasts between prompts.
	Folders []string
	// Settings are files and folders that it can read. What it changes in them never reaches the real ones.
	Settings []string
	// Redact, if set, filters a file of Settings before it is copied, to remove what the agent does not need in this project.
	Redact func(path string, content []byte) []byte
	// Logins are JSON files whose changes are copied back to the real ones, since agents refresh their tokens.
	Logins []string
	// TokenFields, if set, names the only JSON fields that are copied back, for logins that also hold settings.
	// List such a file in Settings too, so that each prompt starts with the real settings.
	TokenFields []string
	// Shared are real folders that it can write to, such as that of its transcripts.
	// Nothing in them may be something that is later run outside the sandbox.
	Shared []string
	// Hosts are the host patterns or URLs of its model.
	Hosts []string
	// Telemetry are hosts that the agent contacts by itself but does not need. Blocking them is not reported.
	Telemetry []string
	// Variables are the secret variables that its model needs, by name. A name may end in *.
	Variables []string
	// NestedSandbox is whether the agent runs commands in a sandbox of its own, for which it must mount file systems.
	// Landlock forbids mounting, so it is not used to block outside sockets for such an agent.
	NestedSandbox bool
}

// SecretFiles returns the agent's files that may hold secrets: its logins, and the settings in which people keep the
// tokens of their MCP servers.
func (n Needs) SecretFiles() []string {
	return slices.Concat(n.Logins, slices.DeleteFunc(slices.Clone(n.Settings), func(path string) bool {
		return !slices.Contains([]string{".json", ".toml", ".env"}, filepath.Ext(path))
	}))
}
