package runner

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/local/agent"
)

// rebuildable has the names of ignored files and folders that tools generate, so deleting them is ordinary work. .git is
// listed because the sandbox restores it, and a built-in rule asks about it.
var rebuildable = []string{
	".git", "node_modules", "vendor", ".venv", "venv", ".tox", ".gradle", ".terraform", "Pods", "deps",
	"dist", "build", "_build", "out", "target", "bin", "obj", ".next", ".nuxt", ".svelte-kit", ".turbo", ".vite", ".output",
	"coverage", ".coverage", "htmlcov", ".nyc_output", "test-results", "playwright-report", "tmp", ".tmp",
	".cache", ".*cache", "__pycache__", "*.egg-info", "*.tsbuildinfo", "*.pyc", "*.o", "*.class", "*.test", "*.out", "*.log",
	".DS_Store", "package-lock.json",
}

// unsavedDeletion returns a path that a command would delete, that existed before the prompt and that is in no snapshot,
// such as a file that git ignores. It returns "" if there is none, and in a worktree, which has only copies of such files.
func (h *host) unsavedDeletion(ctx context.Context, use agent.ToolUse) string {
	targets := rule.Deletes(use.Command)
	if len(targets) == 0 || h.claim.InWorktree {
		return ""
	}
	for i, target := range targets {
		if !path.IsAbs(target) {
			targets[i] = path.Join(globEscapes.Replace(filepath.ToSlash(cmp.Or(use.Dir, h.claim.Dir))), target)
		}
	}
	for _, name := range h.recorder.LeftOutAtStart(ctx) {
		whole := filepath.Join(h.claim.Dir, name)
		if _, err := os.Lstat(whole); err == nil && !isRebuildable(name) &&
			slices.ContainsFunc(targets, func(target string) bool { return overlaps(target, filepath.ToSlash(whole)) }) {
			return name
		}
	}
	return ""
}

var globEscapes = strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`)

func isRebuildable(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return slices.ContainsFunc(rebuildable, func(pattern string) bool {
			matched, _ := path.Match(pattern, part)
			return matched
		})
	})
}

// overlaps reports whether a glob names a path, a folder above it, or something inside it.
func overlaps(glob, name string) bool {
	for above := name; above != path.Dir(above); above = path.Dir(above) {
		if matched, _ := doublestar.Match(glob, above); matched {
			return true
		}
	}
	for above := path.Dir(glob); above != path.Dir(above); above = path.Dir(above) {
		// A glob with ** could match inside any folder, as in find . -name '*.pyc' -delete, so it does not count.
		if matched, _ := doublestar.Match(above, name); matched && !strings.Contains(above, "**") {
			return true
		}
	}
	return false
}
