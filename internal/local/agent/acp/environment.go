package acp

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/sandbox"
)

// variables maps the names of environment variables to their values.
type variables map[string]string

func variablesOf(env []string) variables {
	v := variables{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		v[name] = value
	}
	return v
}

// inHome returns a path in the user's home folder.
func (v variables) inHome(names ...string) string {
	return filepath.Join(cmp.Or(v["HOME"], v["USERPROFILE"]), filepath.Join(names...))
}

// offlineEnv switches off the update checks and telemetry that would be listed as blocked hosts.
var offlineEnv = []string{"CLINE_NO_AUTO_UPDATE=1", "CLINE_TELEMETRY_DISABLED=1", "OPENCODE_DISABLE_AUTOUPDATE=1"}

// environment returns the agent's environment. Every agent gets Codex's variables, because they must be set before the
// handshake identifies the agent, and a program of any name may start Codex.
func environment(job agent.Job) ([]string, error) {
	codex, err := codexEnvironment(job)
	if job.Sandbox.Level() == sandbox.Full {
		return slices.Concat(job.Env, codex, offlineEnv), err
	}
	return slices.Concat(job.Env, codex), err
}
