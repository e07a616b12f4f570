//go:build linux || darwin

package gitguard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// watch is a config file or a hooks folder that the user's git obeys, with its content from before the agent started.
//
// A read-only mount protects it only until something outside the sandbox replaces the file, as "git config" does, or
// the agent renames a folder above it. After that the user's changes cannot be told from the agent's, so changes that
// could run a program are disabled, and the others stay.
type watch struct {
	Path    string
	IsHooks bool
	Mounted identity // zero if there was nothing to mount
	Exposed bool     // another agent could write it when this guard began

	Config       string
	Hooks        map[string]string
	Link, Target string // a symbolic link of the user's in Path
}

func (w *watch) stillMounted() bool { return w.Mounted != identity{} && identify(w.Path) == w.Mounted }

func (g *Guard) cleanWatch(ctx context.Context, w *watch) error {
	if !w.Exposed && w.stillMounted() {
		return nil
	}
	if link := firstLink(w.Path); link != "" {
		if link == w.Link && readLink(link) == w.Target || !g.state.writable(link) {
			return nil
		}
		if err := g.removeSpecial(link); err != nil {
			return err
		}
	}
	if w.Link != "" && !stat(w.Link).exists() && g.state.repoAt(filepath.Dir(w.Link)) != nil {
		return makeLink(w.Link, w.Target)
	}
	if w.IsHooks {
		return g.cleanHooks(w.Path, w.Hooks)
	}
	return g.cleanConfig(ctx, w.Path, w.Config)
}

// cleanConfig removes each setting that is neither safe nor in the trusted text.
func (g *Guard) cleanConfig(ctx context.Context, path, trusted string) error {
	data, err := readFile(path, maxSettings)
	text := strings.TrimRight(string(data), "\r\n")
	switch {
	case isNotFound(err) || stat(path).isDir() || err == nil && (text == trusted || text == g.cleanConfigs[path]):
		return nil
	case err != nil:
		return g.disable(path, "git could not read it safely")
	}
	allowed, err := parseConfig(ctx, trusted)
	if err != nil && !gitRefused(err) {
		return err
	}
	settings, err := parseConfig(ctx, text)
	if err != nil && !gitRefused(err) {
		return err
	}
	var removed []string
	if err != nil { // git obeys the lines before the one that it cannot parse
		settings, removed = allowed, []string{"lines that git cannot read"}
	}
	settings = slices.DeleteFunc(slices.Clone(settings), func(s setting) bool {
		planted := !s.isSafe(path, g.state.Root) && !slices.Contains(allowed, s)
		if planted {
			removed = append(removed, display(s.key))
		}
		return planted
	})
	if len(removed) == 0 {
		g.cleanConfigs[path] = text
		return nil
	}
	kept, err := rewrite(path, data, []byte(formatConfig(settings)))
	if err == nil {
		g.notify("Removed %s from %s, because a setting that appears during a prompt could make git run a program outside the sandbox. "+
			"If the settings are yours, or you want them back, read %s, and after the prompt run: mv %s %s",
			listSome(removed), display(path), display(kept), quote(kept), quote(path))
	}
	return err
}

// listHooks returns a digest of each file in a folder that git might run. No hook has a dot in its name.
func listHooks(dir string) map[string]string {
	entries, _ := statDir(dir)
	hooks := map[string]string{}
	for name, s := range entries {
		if path := filepath.Join(dir, name); !strings.Contains(name, ".") && !s.isDir() && s.Mode&0o111 != 0 {
			hooks[name] = key(fmt.Sprint(s.Size, readLink(path), readText(path)))
		}
	}
	return hooks
}

func (g *Guard) cleanHooks(dir string, trusted map[string]string) (err error) {
	if link := firstLink(dir); link != "" && g.state.writable(link) {
		return g.removeSpecial(link)
	}
	hooks := listHooks(dir)
	for _, name := range slices.Sorted(maps.Keys(hooks)) {
		if hooks[name] != trusted[name] {
			err = errors.Join(err, g.disable(filepath.Join(dir, name), "git would run this hook outside the sandbox"))
		}
	}
	return err
}

// stepFiles are the files that tell git how to continue an unfinished rebase, cherry-pick or am.
var stepFiles = map[string]func(line string) bool{
	"rebase-merge/git-rebase-todo": execStep.MatchString,
	"sequencer/todo":               execStep.MatchString,
	"rebase-merge/strategy":        func(line string) bool { return !builtinStrategy.MatchString(line) },
	"sequencer/opts":               func(line string) bool { return !plainOption.MatchString(line) },
	"rebase-apply/apply-opt":       func(line string) bool { return !plainApplyOptions.MatchString(line) },
}

const strategies = `(?:ort|recursive|resolve|octopus|ours|subtree)`

var (
	execStep          = regexp.MustCompile(`^\s*(?:x|exec)\s`)
	builtinStrategy   = regexp.MustCompile(`^` + strategies + `?$`)
	plainOption       = regexp.MustCompile(`^\s*(?:\[options\]|strategy = ` + strategies + `|(?:strategy-option|(?:[a-rt-z]|s[a-su-z])[a-z-]*) = [^\\]*)?$`)
	plainApplyOptions = regexp.MustCompile(`^(?:\s*'(?:-[Cp]\d+|--(?:reject|ignore-[a-z-]+|(?:whitespace|directory|exclude|include)=[^']*))')*\s*$`)
)

// runnableSteps returns the lines of a git directory's stepFiles that could run a program.
func runnableSteps(dir string) []string {
	var steps []string
	for name, runs := range stepFiles {
		for line := range strings.SplitSeq(readText(filepath.Join(dir, name)), "\n") {
			if runs(line) {
				steps = append(steps, line)
			}
		}
	}
	return steps
}

func (g *Guard) cleanSteps(dir string, trusted []string) (err error) {
	for name, runs := range stepFiles {
		path := filepath.Join(dir, name)
		data, readErr := readFile(path, maxSettings)
		if readErr != nil && !isNotFound(readErr) {
			err = errors.Join(err, g.disable(path, "git could not read it safely"))
		}
		all := strings.Split(string(data), "\n")
		safe := slices.DeleteFunc(slices.Clone(all), func(line string) bool { return runs(line) && !slices.Contains(trusted, line) })
		if len(safe) < len(all) {
			kept, writeErr := rewrite(path, data, []byte(strings.Join(safe, "\n")))
			if err = errors.Join(err, writeErr); writeErr == nil {
				g.notify("Removed the lines of %s that would run a program when git continues outside the sandbox. The old file is %s.",
					display(path), display(kept))
			}
		}
	}
	return err
}

const redirects = "it would send git to another repository, with other settings"

// cleanRepo removes what was planted in a git directory that was there before the agent.
func (g *Guard) cleanRepo(r *repo) error {
	err := g.cleanSteps(r.Dir, r.Steps)
	if !r.Linked && stat(r.path("commondir")).exists() {
		err = errors.Join(err, g.disable(r.path("commondir"), redirects))
	}
	if grafts := readText(r.path("info/grafts")); grafts != "" && grafts != r.Grafts {
		err = errors.Join(err, g.disable(r.path("info/grafts"), "it hides history, which git gc would then delete"))
	}
	return err
}

// cleanNewRepo makes a git directory that appeared during the prompt safe to use, and keeps the work in it.
func (g *Guard) cleanNewRepo(ctx context.Context, dir string) error {
	if dir == g.state.Root { // its config and hooks may be the project's own files
		return g.disable(filepath.Join(dir, "HEAD"), "git would take the project's folder for a bare repository")
	}
	_, err := g.listAndClean(dir, 0, func(name string) bool { return !isObjectFolder(name) && (isBackedUp(name) || within("objects", name)) })
	err = errors.Join(err, g.cleanSteps(dir, nil), g.cleanHooks(filepath.Join(dir, "hooks"), nil),
		g.cleanConfig(ctx, filepath.Join(dir, "config"), ""), g.cleanConfig(ctx, filepath.Join(dir, "config.worktree"), ""))

	if path := filepath.Join(dir, "commondir"); stat(path).exists() {
		// A new worktree of the person's repository would have that repository's settings, which may name programs in it.
		common := commonDir(dir)
		if common == "" || !g.state.writable(common) || !looksLikeGitDir(common) && g.state.repoAt(common) == nil ||
			g.state.repoAt(common) != nil && g.state.writable(joinPath(dir, readText(filepath.Join(dir, "gitdir")))) {
			err = errors.Join(err, g.disable(path, redirects))
		}
	}
	if path := filepath.Join(dir, "objects/info/alternates"); stat(path).exists() && !g.borrowsFromInside(path) {
		err = errors.Join(err, g.disable(path, "it would open another repository to later prompts"))
	}
	if filepath.Base(dir) == ".git" {
		err = errors.Join(err, g.cleanNewCheckout(filepath.Dir(dir)))
	}
	return err
}

// cleanNewCheckout disables the hooks that the person's global core.hooksPath would find in a new work tree.
func (g *Guard) cleanNewCheckout(top string) error {
	if !filepath.IsLocal(expandHome(g.state.HooksPath)) {
		return nil
	}
	return g.cleanHooks(filepath.Join(top, g.state.HooksPath), nil)
}

func (g *Guard) borrowsFromInside(alternatesFile string) bool {
	for line := range strings.SplitSeq(readText(alternatesFile), "\n") {
		dir, direct := directPath(filepath.Dir(filepath.Dir(alternatesFile)), line)
		if !direct || line[0] == '"' || !g.state.writable(dir) || filepath.Base(dir) != "objects" || !looksLikeGitDir(filepath.Dir(dir)) {
			return false
		}
	}
	return true
}

// cleanGitFile disables a new .git file, unless it names a new git directory that has been cleaned, or a git directory
// that points back to it.
func (g *Guard) cleanGitFile(ctx context.Context, path string, cleaned []string) error {
	target := gitFileTarget(path)
	dir, direct := directPath(filepath.Dir(path), target)
	if old, known := g.state.GitFiles[path]; known && old == target {
		if link := firstLink(dir); link == "" || !g.state.writable(link) || !g.isNew(link) {
			return nil
		}
	}
	switch {
	case !direct || !stat(path).isFile():
	case slices.Contains(cleaned, dir):
		return g.cleanNewCheckout(filepath.Dir(path))
	case (!g.state.writable(dir) || g.state.sealed(dir) || g.state.repoAt(dir) != nil) && pointsBack(ctx, dir, path):
		return nil
	}
	return g.disable(path, redirects)
}

func (g *Guard) isNew(path string) bool { return stat(path).Changed >= g.state.Began.UnixNano() }

// listAndClean returns the regular files of a git directory by their relative names, from the folders that enter
// accepts. It removes the symbolic links and FIFOs that were made since the given time, and restores the owner's
// permissions.
func (g *Guard) listAndClean(dir string, since int64, enter func(name string) bool) (map[string]stamp, error) {
	files := map[string]stamp{}
	var err error
	var visit func(folder string)
	visit = func(folder string) {
		entries, listErr := statDir(filepath.Join(dir, folder))
		err = errors.Join(err, listErr)
		for name, s := range entries {
			name = filepath.Join(folder, name)
			switch path := filepath.Join(dir, name); {
			case s.isFile():
				if files[name] = s; s.Changed >= since && s.Mode&0o600 != 0o600 && worthCopying(name) {
					grant(path, 0o600)
				}
			case s.isDir():
				if s.Changed >= since && s.Mode&0o700 != 0o700 {
					grant(path, 0o700)
				}
				if enter(name) {
					visit(name)
				}
			case s.Changed >= since && !s.isSocket() && !g.state.isUserLink(path):
				err = errors.Join(err, g.removeSpecial(path))
			}
		}
	}
	visit("")
	return files, err
}

func (s *state) isUserLink(path string) bool {
	return slices.ContainsFunc(s.Watches, func(w *watch) bool { return w.Link == path && w.Target == readLink(path) })
}

func (g *Guard) removeSpecial(path string) error {
	err := remove(path)
	if err == nil {
		g.notify("Removed %s, a symbolic link or special file that appeared where git would use it outside the sandbox.", display(path))
	}
	return err
}

func (g *Guard) disable(path, reason string) error {
	to, err := disable(path)
	if err == nil {
		g.notify("Renamed %s to %s: it appeared or changed during the prompt, and %s.", display(path), display(filepath.Base(to)), reason)
	} else if isNotFound(err) {
		return nil // another guard has already disabled it
	}
	return err
}
