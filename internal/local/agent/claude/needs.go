package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/sandbox"
	"github.com/errand/errand/internal/local/untrusted"
)

// userSettings are the entries of the configuration folder that the sandbox exposes. The rest is replaced by a private
// copy: other projects' history, and files such as shell snapshots, which Claude Code in a terminal would run.
var userSettings = []string{
	"settings.json", "CLAUDE.md", ".claude.json", "agents", "commands", "hooks", "output-styles", "plugins", "rules", "scripts", "skills",
}

// DefaultSandbox implements [agent.Local].
func (*Driver) DefaultSandbox() sandbox.Level { return sandbox.Full }

// Needs implements [agent.Local].
func (d *Driver) Needs(env []string, dir string) sandbox.Needs {
	get := lookup(env)
	config := ConfigDir(get)
	if !filepath.IsAbs(config) {
		config = filepath.Join(dir, config)
	}
	needs := sandbox.Needs{
		Program:   append([]string{d.path}, d.args...),
		Folders:   []string{config},
		Settings:  []string{filepath.Join(get("HOME"), ".claude.json")},
		Redact:    func(path string, content []byte) []byte { return withoutOtherProjects(path, content, dir) },
		Logins:    []string{filepath.Join(config, ".credentials.json")},
		Variables: []string{"ANTHROPIC_*", "CLAUDE_CODE_OAUTH_*", "CLAUDE_CODE_CLIENT_*"},

		NestedSandbox: d.usesOwnSandbox(config, dir),
	}
	for _, name := range userSettings {
		needs.Settings = append(needs.Settings, filepath.Join(config, name))
	}
	entries, _ := os.ReadDir(config)
	for _, entry := range entries { // What CLAUDE.md imports, and the scripts of hooks.
		if slices.Contains([]string{".md", ".sh", ".py", ".js"}, filepath.Ext(entry.Name())) {
			needs.Settings = append(needs.Settings, filepath.Join(config, entry.Name()))
		}
	}
	if runtime.GOOS == "darwin" {
		needs.Settings = append(needs.Settings, filepath.Join(get("HOME"), "Library", "Keychains")) // Its login is there.
	}
	if dir != "" {
		needs.Settings = append(needs.Settings, instructionsAbove(dir)...)
		needs.Shared = []string{transcriptsOf(config, dir)}
	}
	addProvider(&needs, lookup(slices.Concat(env, d.settingsEnv(config))))
	return needs
}

// addProvider adds the hosts and the keys of the service that runs the model.
func addProvider(needs *sandbox.Needs, get func(string) string) {
	isOn := func(name string) bool { return !slices.Contains([]string{"", "0", "false"}, get(name)) }
	needs.Hosts = []string{cmp.Or(get("ANTHROPIC_BASE_URL"), "api.anthropic.com"), "platform.claude.com", "console.anthropic.com"}
	switch {
	case isOn("CLAUDE_CODE_USE_BEDROCK"):
		region := cmp.Or(get("AWS_REGION"), get("AWS_DEFAULT_REGION"), "us-east-1")
		needs.Hosts = append(needs.Hosts, get("ANTHROPIC_BEDROCK_BASE_URL"), "bedrock-runtime."+region+".amazonaws.com", "bedrock."+region+".amazonaws.com")
		needs.Variables = append(needs.Variables, "AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
	case isOn("CLAUDE_CODE_USE_VERTEX"):
		needs.Hosts = append(needs.Hosts, get("ANTHROPIC_VERTEX_BASE_URL"), "aiplatform.googleapis.com",
			cmp.Or(get("CLOUD_ML_REGION"), "us-east5")+"-aiplatform.googleapis.com", "oauth2.googleapis.com")
		needs.Variables = append(needs.Variables, "GOOGLE_APPLICATION_CREDENTIALS")
		needs.Settings = append(needs.Settings, get("GOOGLE_APPLICATION_CREDENTIALS"))
	case isOn("CLAUDE_CODE_USE_FOUNDRY"):
		needs.Hosts = append(needs.Hosts, cmp.Or(get("ANTHROPIC_FOUNDRY_BASE_URL"), get("ANTHROPIC_FOUNDRY_RESOURCE")+".services.ai.azure.com"))
	}
}

// settingsEnv returns the variables that the user's settings and the operator's --settings set.
func (d *Driver) settingsEnv(config string) (env []string) {
	for _, content := range d.readSettings(config) {
		for name, value := range decode[struct{ Env map[string]string }](content).Env {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// usesOwnSandbox reports whether the user's or the project's settings turn on Claude Code's own sandbox for commands.
func (d *Driver) usesOwnSandbox(config, dir string) bool {
	all := d.readSettings(config)
	for _, name := range []string{".claude/settings.json", ".claude/settings.local.json"} {
		content, _ := untrusted.ReadFile(dir, name, maxSettingsFile)
		all = append(all, content)
	}
	return slices.ContainsFunc(all, func(content []byte) bool {
		return decode[struct{ Sandbox struct{ Enabled bool } }](content).Sandbox.Enabled
	})
}

// readSettings returns the JSON of the user's settings file and of each --settings flag.
func (d *Driver) readSettings(config string) (all [][]byte) {
	for _, source := range append([]string{filepath.Join(config, "settings.json")}, d.settingsArgs()...) {
		content := []byte(strings.TrimPrefix(source, "--settings="))
		if !json.Valid(content) {
			content, _ = os.ReadFile(string(content))
		}
		all = append(all, content)
	}
	return all
}

// instructionsAbove returns the files of instructions that Claude Code looks for in the folders above dir.
func instructionsAbove(dir string) (paths []string) {
	for above := filepath.Dir(dir); above != dir; dir, above = above, filepath.Dir(above) {
		for _, name := range []string{"CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules"} {
			paths = append(paths, filepath.Join(above, name))
		}
	}
	return paths
}

// withoutOtherProjects removes other folders' entries from .claude.json, since they may hold the tokens of their MCP servers.
func withoutOtherProjects(path string, content []byte, dir string) []byte {
	state := decode[map[string]json.RawMessage](content)
	if filepath.Base(path) != ".claude.json" || state["projects"] == nil {
		return content
	}
	projects := decode[map[string]json.RawMessage](state["projects"])
	maps.DeleteFunc(projects, func(folder string, _ json.RawMessage) bool { return folder != dir && folder != repositoryTop(dir) })
	state["projects"] = agent.Encode(projects)
	return agent.Encode(state)
}

// transcriptsOf returns the folder in which Claude Code keeps a directory's conversations. Its name is the path with a
// dash for each UTF-16 unit that is no letter or digit. A long one is cut, and ends in the path's hash.
func transcriptsOf(config, dir string) string {
	const longestName = 200
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(dir)) {
		if hash = hash*31 + int32(unit); unit > unicode.MaxASCII || !unicode.In(rune(unit), unicode.Letter, unicode.Digit) {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) > longestName {
		name = strconv.AppendInt(append(name[:longestName], '-'), max(int64(hash), -int64(hash)), 36)
	}
	return filepath.Join(config, "projects", string(name))
}

// lookup returns a function that reads a variable of env. Of two entries for one name, the later counts.
func lookup(env []string) func(name string) string {
	values := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}
