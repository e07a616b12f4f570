package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent"
)

// PluginsMayWrite reports whether a plugin of the job has a hook that runs between tool calls, where it may change files.
func (d *Driver) PluginsMayWrite(job agent.Job) bool {
	plugins := enabledPluginDirs(ConfigDir(lookup(job.Env)), job.Dir)
	args := d.Needs(job.Env, "").Program
	for i, arg := range args {
		dir, ok := strings.CutPrefix(arg, "--plugin-dir=")
		if !ok && i > 0 && args[i-1] == "--plugin-dir" {
			dir, ok = arg, true
		}
		if ok && filepath.IsAbs(dir) {
			plugins = append(plugins, dir)
		} else if ok {
			plugins = append(plugins, filepath.Join(job.Dir, dir))
		}
	}
	return slices.ContainsFunc(plugins, pluginHooksBetweenTools)
}

// enabledPluginDirs returns the folders of the installed plugins that the user's and the project's settings enable.
func enabledPluginDirs(config, project string) (dirs []string) {
	enabled := map[string]bool{}
	for _, settings := range []string{ // A later file overrides an earlier one.
		filepath.Join(config, "settings.json"), filepath.Join(project, ".claude", "settings.json"), filepath.Join(project, ".claude", "settings.local.json"),
	} {
		for name, value := range readPluginJSON(settings).Get("enabledPlugins").Map() {
			enabled[name] = value.Type != gjson.False
		}
	}
	for name, installs := range readPluginJSON(filepath.Join(config, "plugins", "installed_plugins.json")).Get("plugins").Map() {
		for _, install := range installs.Array() {
			if enabled[name] {
				dirs = append(dirs, install.Get("installPath").Str)
			}
		}
	}
	return dirs
}

// pluginHooksBetweenTools reads a plugin's hooks/hooks.json, and the hooks that its manifest holds or names.
func pluginHooksBetweenTools(dir string) bool {
	sources := append(readPluginJSON(filepath.Join(dir, ".claude-plugin", "plugin.json")).Get("hooks").Array(), gjson.Parse(`"hooks/hooks.json"`))
	return slices.ContainsFunc(sources, func(hooks gjson.Result) bool {
		if hooks.Type == gjson.String {
			hooks = readPluginJSON(filepath.Join(dir, hooks.Str))
		}
		if inner := hooks.Get("hooks"); inner.Exists() {
			hooks = inner
		}
		return slices.ContainsFunc(hooksOutsideTools, func(event string) bool {
			return len(hooks.Get(event).Array()) > 0
		})
	})
}

// readPluginJSON returns an empty result for a file that is missing or invalid, which Claude Code ignores too.
func readPluginJSON(path string) gjson.Result {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return gjson.Result{}
	}
	data, _ := os.ReadFile(path)
	if !json.Valid(data) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(data)
}
