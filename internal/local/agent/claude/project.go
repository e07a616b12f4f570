package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/sandbox"
	"github.com/errand/errand/internal/local/untrusted"
)

const maxSettingsFile = 2 << 20

// restrictions are the permission rules of a project that can only make Claude Code do less.
type restrictions struct {
	Deny []string `json:"deny,omitempty"`
	Ask  []string `json:"ask,omitempty"`
}

// projectArguments returns the flags that limit how much of the project's configuration Claude Code loads. There is no
// trust dialog, so that configuration could allow any tool and run any hook, which is safe only in the full sandbox. At
// other levels, Claude Code is pointed at a folder that holds only the project's restrictions. It still finds the
// CLAUDE.md files from its working directory.
func (d *Driver) projectArguments(job agent.Job) ([]string, error) {
	if job.Sandbox.Level() == sandbox.Full || d.hasFlag("--setting-sources") {
		return nil, nil
	}
	rules, err := readRestrictions(job)
	if err != nil {
		return nil, err
	}
	root := filepath.Join(job.ScratchDir, "project-settings")
	err = atomicfile.Write(filepath.Join(root, ".claude", "settings.json"), agent.Encode(object{"permissions": rules}), atomicfile.Private)
	return []string{"--project-config-root=" + root}, err
}

func (d *Driver) hasFlag(flag string) bool {
	return slices.ContainsFunc(d.args, func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") })
}

// readRestrictions reads the same settings files as Claude Code. It also reads the project's own folder, because a
// worktree has no copy of the user's local settings.
func readRestrictions(job agent.Job) (all restrictions, err error) {
	const shared, local = ".claude/settings.json", ".claude/settings.local.json"
	files := [][2]string{{job.Dir, shared}}
	for _, dir := range slices.Compact([]string{job.Dir, repositoryTop(job.Dir), job.Project, repositoryTop(job.Project)}) {
		if dir != "" {
			files = append(files, [2]string{dir, local})
		}
	}
	for _, file := range files {
		path := filepath.Join(file[0], file[1])
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		content, err := untrusted.ReadFile(filepath.Dir(path), filepath.Base(path), maxSettingsFile)
		if content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff"))); errors.Is(err, fs.ErrNotExist) || (err == nil && len(content) == 0) {
			continue
		}
		var settings struct{ Permissions restrictions }
		if err == nil {
			err = json.Unmarshal(content, &settings)
		}
		if err != nil {
			return all, &agent.Error{Message: fmt.Sprintf("cannot read the deny rules in %s: %v; fix the file, or remove it", path, err)}
		}
		all.Deny = append(all.Deny, anchored(settings.Permissions.Deny, job.Dir)...)
		all.Ask = append(all.Ask, anchored(settings.Permissions.Ask, job.Dir)...)
	}
	return all, nil
}

var globEscapes = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)

// anchored makes a path that starts at the project's root, as in Edit(/migrations/**), an absolute one.
func anchored(rules []string, root string) []string {
	for i, rule := range rules {
		tool, path, _ := strings.Cut(rule, "(")
		if slices.Contains(fileTools, tool) && strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") {
			rules[i] = tool + "(/" + globEscapes.Replace(filepath.ToSlash(root)) + path
		}
	}
	return rules
}

// repositoryTop returns the nearest folder from dir upwards that has a .git, or "".
func repositoryTop(dir string) string {
	for ; dir != filepath.Dir(dir) && dir != ""; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}
