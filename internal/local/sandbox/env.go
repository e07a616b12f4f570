package sandbox

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/secret"
)

// environment is a list of NAME=VALUE. Of two entries for one name, the later counts.
type environment []string

// machineVariables point to the machine's sockets, or to folders and settings that a full sandbox replaces with its own.
var machineVariables = []string{
	"SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "GIT_ASKPASS", "GPG_AGENT_INFO", "DBUS_*", "DISPLAY", "WAYLAND_DISPLAY",
	"XAUTHORITY", "XDG_RUNTIME_DIR", "DOCKER_HOST", "TMUX", "TMUX_PANE", "VSCODE_*", "TMP", "TEMP", "GOTMPDIR", "OLDPWD",
	"*_PROXY", "*_proxy", "GIT_CONFIG_*", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
}

func (e environment) get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// with returns the environment with these entries, in place of any of the same names.
func (e environment) with(entries ...string) environment {
	e = slices.Clone(e)
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		e = append(slices.DeleteFunc(e, func(old string) bool { return strings.HasPrefix(old, name+"=") }), entry)
	}
	return e
}

// home returns the real path of the user's home folder.
func (e environment) home() string {
	home := cmp.Or(e.get("HOME"), accountHome())
	if !filepath.IsAbs(home) || !exists(home) || realPath(home) == "/" {
		return "/home/errand" // A service's account may have none, and the sandbox can make one here.
	}
	return realPath(home)
}

// withoutSecrets returns the variables that a full sandbox inherits. It removes all secrets except the named ones.
func (e environment) withoutSecrets(named []string) environment {
	var kept environment
	for _, entry := range e {
		name, value, _ := strings.Cut(entry, "=")
		if registryVariable.MatchString(name) {
			value = urlUser.ReplaceAllString(value, "://")
		}
		switch {
		case matchesName(named, name):
			kept = append(kept, entry)
		case matchesName(machineVariables, name), slices.Contains(credentialVariables, name), isSettingsVariable(name):
		case !secret.IsVariable(name, value):
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}

func matchesName(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
