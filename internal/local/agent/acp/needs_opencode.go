package acp

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/local/sandbox"
)

// openCodeVariable is how OpenCode's settings refer to a variable.
var openCodeVariable = regexp.MustCompile(`\{env:(\w+)\}`)

// openCodeNeeds saves only the tokens of OpenCode's auth.json, because that file can also name a server whose settings
// OpenCode loads. It shares no folder, because the database of conversations also holds permissions and commands.
func openCodeNeeds(l launch) sandbox.Needs {
	config := filepath.Join(cmp.Or(l.env["XDG_CONFIG_HOME"], l.env.inHome(".config")), "opencode")
	data := filepath.Join(cmp.Or(l.env["XDG_DATA_HOME"], l.env.inHome(".local", "share")), "opencode")
	files := append(fspath.JoinEach(config, "config.json", "opencode.json", "opencode.jsonc"), l.env["OPENCODE_CONFIG"])
	logins := filepath.Join(data, "auth.json")
	needs := sandbox.Needs{
		Folders: []string{
			config, data, filepath.Join(cmp.Or(l.env["XDG_STATE_HOME"], l.env.inHome(".local", "state")), "opencode"),
			filepath.Join(cmp.Or(l.env["XDG_CACHE_HOME"], l.env.inHome(".cache")), "opencode"),
		},
		Settings: slices.Concat(files, []string{logins, l.env["OPENCODE_CONFIG_DIR"], l.env.inHome(".agents", "skills")},
			fspath.JoinEach(config, "AGENTS.md", "package.json", "agent", "agents", "command", "commands", "plugin", "plugins", "skill", "skills", "tool", "tools")),
		Logins:      []string{logins},
		TokenFields: []string{"access", "refresh", "expires"},
		Hosts:       []string{modelCatalog},
		Variables:   []string{"OPENCODE_CONFIG_CONTENT"},
	}
	addProvider(&needs, l.env, "opencode")
	for id := range readJSON(logins).Map() {
		addProvider(&needs, l.env, id)
	}
	for _, p := range providers { // It offers every provider whose key is set.
		if slices.ContainsFunc(p.keys, func(name string) bool { return l.env[name] != "" }) {
			p.addTo(&needs, l.env)
		}
	}
	addOpenCodeProviders(&needs, l.env, gjson.Parse(l.env["OPENCODE_CONFIG_CONTENT"]))
	for _, file := range files {
		addOpenCodeProviders(&needs, l.env, readJSON(file))
	}
	return needs
}

func addOpenCodeProviders(needs *sandbox.Needs, env variables, settings gjson.Result) {
	id, _, _ := strings.Cut(settings.Get("model").Str, "/")
	addProvider(needs, env, id)
	for id, p := range settings.Get("provider").Map() {
		addProvider(needs, env, id)
		for _, name := range p.Get("env").Array() {
			needs.Variables = append(needs.Variables, name.Str)
		}
		url := cmp.Or(p.Get("options.baseURL").Str, p.Get("api").Str)
		for _, reference := range openCodeVariable.FindAllStringSubmatch(p.Raw, -1) {
			needs.Variables, url = append(needs.Variables, reference[1]), strings.ReplaceAll(url, reference[0], env[reference[1]])
		}
		needs.Hosts = append(needs.Hosts, url)
	}
}
