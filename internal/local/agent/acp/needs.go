package acp

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"

	"github.com/errand/errand/internal/local/sandbox"
)

// launch is the environment, arguments and directory with which an agent will be started.
type launch struct {
	env  variables
	args []string
	dir  string // empty if it is not known yet
}

// knownAgents maps the names of agents' programs and npm packages to their needs. None of the functions reads a
// project's settings: the agent can write those, and could then choose its own hosts and secrets.
var knownAgents = map[string]func(launch) sandbox.Needs{
	"codex": codexNeeds, "codex-acp": codexNeeds, "gemini": geminiNeeds, "gemini-cli": geminiNeeds,
	"cline": clineNeeds, "opencode": openCodeNeeds, "opencode-ai": openCodeNeeds,
}

// Needs implements [agent.Local].
func (d *Driver) Needs(env []string, dir string) sandbox.Needs {
	needs := d.findAgent()(launch{env: variablesOf(env), args: d.args, dir: dir})
	// The sandbox exposes the paths in the arguments, which would replace a private copy with the real folder.
	needs.Program = slices.DeleteFunc(append([]string{d.path}, d.args...), func(arg string) bool {
		_, value, _ := strings.Cut(arg, "=")
		return slices.Contains(needs.Folders, arg) || slices.Contains(needs.Folders, value)
	})
	isRelative := func(path string) bool { return !filepath.IsAbs(path) } // Paths are relative when there is no home folder.
	for _, paths := range []*[]string{&needs.Folders, &needs.Settings, &needs.Logins, &needs.Shared} {
		*paths = slices.DeleteFunc(*paths, isRelative)
	}
	for _, names := range []*[]string{&needs.Hosts, &needs.Variables} {
		*names = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(*names, func(s string) bool { return s == "" }))))
	}
	return needs
}

var (
	shellWord    = regexp.MustCompile(`[^\s"';&|()=]+`)
	shellComment = regexp.MustCompile(`(?m)^\s*#.*`)
	// programName finds the npm package in a path, or else the last name without a version or an extension.
	programName = regexp.MustCompile(`node_modules/(?:@[^/]+/)?([^/.]+)/|([^/@.]+)(?:[@.][^/]*)?$`)
)

// maxWrapper is the size limit for a wrapper script that is searched for the name of an agent.
const maxWrapper = 16 << 10

// findAgent returns the needs of the first known agent that the program, its arguments or its script name.
func (d *Driver) findAgent() func(launch) sandbox.Needs {
	target, _ := filepath.EvalSymlinks(d.path)
	words := append([]string{d.path, target}, shellWord.FindAllString(strings.Join(d.args, " "), -1)...)
	if script := readStart(filepath.Dir(target), filepath.Base(target), maxWrapper); strings.HasPrefix(script, "#!") && len(script) < maxWrapper {
		words = append(words, shellWord.FindAllString(shellComment.ReplaceAllString(script, ""), -1)...)
	}
	for _, word := range words {
		for _, match := range programName.FindAllStringSubmatch(filepath.ToSlash(word), -1) {
			if needs, ok := knownAgents[match[1]+match[2]]; ok {
				return needs
			}
		}
	}
	return unknownAgentNeeds
}

// unknownAgentNeeds gives an agent the well-known providers, and nothing of the home folder.
func unknownAgentNeeds(l launch) (needs sandbox.Needs) {
	for _, p := range providers {
		p.addTo(&needs, l.env)
	}
	return needs
}

// option returns the value of the agent's last argument --name, as an absolute path, or "".
func (l launch) option(name string) (path string) {
	for i, arg := range l.args {
		if value, ok := strings.CutPrefix(arg, name+"="); ok {
			path = value
		} else if arg == name && i+1 < len(l.args) {
			path = l.args[i+1]
		}
	}
	if path != "" && !filepath.IsAbs(path) {
		return filepath.Join(l.dir, path)
	}
	return path
}

// readJSON reads a settings file, which may have comments. It ignores errors, which the agent will report itself.
func readJSON(path string) gjson.Result {
	content, _ := os.ReadFile(path)
	return gjson.ParseBytes(jsonc.ToJSON(content))
}
