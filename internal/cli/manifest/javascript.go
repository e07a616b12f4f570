package manifest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"
)

// lockFiles name the package manager that wrote each. npm's is last, since one is often left behind by mistake.
var lockFiles = [][2]string{
	{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}, {"package-lock.json", "npm"},
}

func (p *project) node() error {
	var file struct {
		Scripts        map[string]any
		PackageManager string
	}
	source, err := p.parse(func(data []byte) error { return json.Unmarshal(data, &file) }, "package.json")
	if source == "" {
		return err
	}
	manager, _, _ := strings.Cut(file.PackageManager, "@")
	if !slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, manager) {
		manager = packageManager(p.dir)
	}
	byName := map[string]script{}
	for name, command := range file.Scripts {
		own := script{lines: taskLines(command)}
		for _, hook := range []string{"pre" + name, "post" + name} {
			if file.Scripts[hook] != nil {
				own.needs = append(own.needs, hook)
			}
		}
		byName[name] = own
	}
	p.addScripts(scripts{source, "js", byName, func(name string) string {
		if name == "test" && manager != "bun" { // "bun test" is Bun's own test runner, and not the script.
			return manager + " test"
		}
		return manager + " run " + name
	}})
	return nil
}

// packageManager goes by the nearest lock file. That of a workspace's package is further up in its repository.
func packageManager(dir string) string {
	for {
		for _, lock := range lockFiles {
			if (&project{dir: dir}).first(lock[0]) != "" {
				return lock[1]
			}
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || filepath.Dir(dir) == dir {
			return "npm"
		}
		dir = filepath.Dir(dir)
	}
}

func (p *project) deno() error {
	var file struct{ Tasks map[string]any }
	source, err := p.parse(func(data []byte) error { return json.Unmarshal(jsonc.ToJSON(data), &file) }, "deno.json", "deno.jsonc")
	if source == "" {
		return err
	}
	tasks := map[string]script{}
	for name, task := range file.Tasks {
		if settings, ok := task.(map[string]any); ok {
			task = settings["command"]
		}
		tasks[name] = script{lines: taskLines(task)}
	}
	p.addScripts(scripts{source, "deno", tasks, func(name string) string { return "deno task " + name }})
	return nil
}
