package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/agent"
)

// hooksOutsideTools are the events whose hooks run while no tool is running. Such a hook may write files, as a
// formatter on Stop does.
var hooksOutsideTools = []string{"PreToolUse", "Stop", "SubagentStop"}

// WritingTools implements [agent.ToolHolder].
func (d *Driver) WritingTools(job agent.Job) func(tool string) bool {
	env := func(name string) (value string) {
		for _, entry := range job.Env {
			if rest, ok := strings.CutPrefix(entry, name+"="); ok {
				value = rest
			}
		}
		return value
	}
	project := filepath.Join(job.Dir, ".claude")
	settings := []string{filepath.Join(ConfigDir(env), "settings.json"), filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json")}
	if slices.ContainsFunc(settings, hasHookOutsideTools) {
		return nil
	}
	return func(tool string) bool { return !slices.Contains(readOnlyTools, tool) }
}

// hasHookOutsideTools reports whether a settings file has such a hook. Errand's own hooks do not count, since they do
// nothing under a runner.
func hasHookOutsideTools(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, _ := os.ReadFile(path)
	type group struct{ Hooks []struct{ Command string } }
	hooks := decode[struct{ Hooks map[string][]group }](data).Hooks
	for _, event := range hooksOutsideTools {
		for _, g := range hooks[event] {
			for _, hook := range g.Hooks {
				if hook.Command != "" && !strings.Contains(hook.Command, " hook run") {
					return true
				}
			}
		}
	}
	return false
}
