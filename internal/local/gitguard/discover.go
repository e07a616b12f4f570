//go:build linux || darwin

package gitguard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// repo is a git directory that was there before the agent started.
type repo struct {
	Dir     string
	ID      identity
	Linked  bool   // a linked worktree's own directory, which has no objects or branches
	Backup  string // the name of its copy in the store
	Started int64  // when the guard began, by the clock of Dir's file system

	Sealed     map[string]identity // "modules" and "worktrees", if they are mounted read-only
	Alternates []string
	Packs      []string
	Steps      []string // the lines that run a program in an unfinished rebase that the user started
	Shallow    string
	Grafts     string
	History    history
}

func (r *repo) path(name string) string { return filepath.Join(r.Dir, name) }

// discovery finds the repositories that an agent in root works with, and plans their mounts.
type discovery struct {
	*state
	others    []*state
	checkouts map[string]string // the git directory of each work tree
}

func (d *discovery) find(ctx context.Context, found *scan) error {
	slices.Sort(found.gitDirs) // each before those inside it
	dotGits := slices.Concat(found.gitFiles, found.gitDirs)
	if !stat(filepath.Join(d.Root, ".git/objects")).exists() && !slices.Contains(found.gitFiles, filepath.Join(d.Root, ".git")) {
		if top := enclosingCheckout(d.Root); top != "" {
			d.Reads = append(d.Reads, top)
			dotGits = append(dotGits, filepath.Join(top, ".git"))
		}
	}
	for _, other := range d.others { // that guard's agent may have damaged a repository so that the scan misses it
		for _, r := range other.Repos {
			if within(d.Root, r.Dir) && !r.Linked && identify(r.Dir) == r.ID {
				dotGits = append(dotGits, r.Dir)
			}
		}
	}
	for _, path := range dotGits {
		if d.madeByAgent(path) {
			continue
		}
		dir := path
		if !stat(path).isDir() {
			if dir = d.follow(ctx, path); dir == "" {
				continue
			}
		}
		if err := d.add(dir); err != nil {
			return err
		}
		if filepath.Base(path) == ".git" && d.repoAt(dir) != nil {
			d.checkouts[filepath.Dir(path)] = dir
		}
	}
	return nil
}

// enclosingCheckout returns the top of the work tree that holds a folder, or "". A repository of the whole home folder
// does not count, since the person's credentials may be in it.
func enclosingCheckout(dir string) string {
	home, _ := os.UserHomeDir()
	home, _ = filepath.EvalSymlinks(home)
	for dir = filepath.Dir(dir); dir != "/" && dir != home; dir = filepath.Dir(dir) {
		if s := stat(filepath.Join(dir, ".git")); s.exists() && (!s.isDir() || stat(filepath.Join(dir, ".git/objects")).exists()) {
			return dir
		}
	}
	return ""
}

// madeByAgent reports whether a git directory or a .git file appeared in a folder where another agent is running.
func (d *discovery) madeByAgent(path string) bool {
	return slices.ContainsFunc(d.others, func(other *state) bool {
		_, known := other.GitFiles[path]
		r := other.repoAt(path)
		return within(other.Root, path) && !known && (r == nil || r.ID != identify(path)) && !other.sealed(path) &&
			!other.isNewWorktree(path)
	})
}

// isNewWorktree reports whether a .git file is that of a worktree which was added from outside the sandbox.
func (s *state) isNewWorktree(gitFile string) bool {
	dir, direct := directPath(filepath.Dir(gitFile), gitFileTarget(gitFile))
	return direct && s.sealed(dir) && commonDir(dir) != "" && sameFile(joinPath(dir, readText(dir+"/gitdir")), gitFile)
}

// gitFileTarget returns the path in a .git file, or in a symbolic link that stands for one.
func gitFileTarget(path string) string {
	if target, ok := strings.CutPrefix(readText(path), "gitdir: "); ok {
		return target
	}
	return readLink(path)
}

// follow returns the git directory that a .git file names, or "" if the agent must not be given access to it.
func (d *discovery) follow(ctx context.Context, gitFile string) string {
	target := gitFileTarget(gitFile)
	d.GitFiles[gitFile] = target
	if within(d.Root, gitFile) && stat(gitFile).isFile() {
		d.ReadOnly = append(d.ReadOnly, gitFile)
	}
	dir, err := filepath.EvalSymlinks(joinPath(filepath.Dir(gitFile), target))
	if target == "" || err != nil || d.madeByAgent(dir) || !within(d.Root, dir) && !pointsBack(ctx, dir, gitFile) {
		return ""
	}
	return dir
}

// pointsBack reports whether a git directory names the work tree whose .git file names it. An agent can write a .git
// file that names any repository, but it cannot write the back reference in that repository.
func pointsBack(ctx context.Context, dir, gitFile string) bool {
	if commonDir(dir) != "" {
		return sameFile(joinPath(dir, readText(filepath.Join(dir, "gitdir"))), gitFile)
	}
	settings, _ := parseConfig(ctx, readText(filepath.Join(dir, "config"))+"\n"+readText(filepath.Join(dir, "config.worktree")))
	top := lastValue(settings, "core.worktree")
	return top != "" && sameFile(filepath.Join(joinPath(dir, top), ".git"), gitFile)
}

func sameFile(path, gitFile string) bool {
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return err == nil && filepath.Join(dir, filepath.Base(path)) == gitFile
}

// commonDir returns the repository of a linked worktree's directory, or "" if dir is not where git puts those.
func commonDir(dir string) string {
	common, direct := directPath(dir, readText(filepath.Join(dir, "commondir")))
	if direct && filepath.Dir(dir) == filepath.Join(common, "worktrees") {
		return common
	}
	return ""
}

func (d *discovery) add(dir string) error {
	common := commonDir(dir)
	if d.repoAt(dir) != nil || common == "" && !stat(filepath.Join(dir, "objects")).exists() {
		return nil
	}
	if common != "" {
		if err := d.add(common); err != nil || d.repoAt(common) == nil {
			return err
		}
	}
	r := &repo{Dir: dir, ID: identify(dir), Linked: common != "", Backup: key(dir), Started: clock(dir), Sealed: map[string]identity{}}
	d.Repos = append(d.Repos, r)
	d.Writable = append(d.Writable, dir)
	if r.Linked {
		d.ReadOnly = append(d.ReadOnly, r.path("commondir"))
		if stat(r.path("gitdir")).isFile() {
			d.ReadOnly = append(d.ReadOnly, r.path("gitdir"))
		}
	} else if err := d.addObjects(r); err != nil {
		return err
	}
	for _, name := range []string{"modules", "worktrees"} {
		if stat(r.path(name)).isDir() {
			r.Sealed[name] = identify(r.path(name))
			d.ReadOnly = append(d.ReadOnly, r.path(name))
		}
	}
	r.Steps, r.Shallow, r.Grafts = runnableSteps(dir), readText(r.path("shallow")), readText(r.path("info/grafts"))
	for _, other := range d.others {
		if known := other.repoAt(dir); known != nil { // that guard's agent may have changed the current files
			r.Steps, r.Shallow, r.Grafts, r.Started = known.Steps, known.Shallow, known.Grafts, min(r.Started, known.Started)
			for name, id := range r.Sealed {
				if known.Sealed[name] != id {
					delete(r.Sealed, name)
				}
			}
		}
	}
	return nil
}

func (d *discovery) addObjects(r *repo) error {
	for _, name := range []string{"config", "objects", "objects/pack", "objects/info", "refs"} {
		if s := stat(r.path(name)); s.isLink() && !slices.ContainsFunc(d.others, func(o *state) bool { return o.repoAt(r.Dir) != nil }) {
			return fmt.Errorf("%s is a symbolic link, so this repository cannot be protected; replace the link with what it names", r.path(name))
		}
	}
	for _, name := range []string{"objects/pack", "objects/info", "hooks", "worktrees"} {
		if !stat(r.path(name)).exists() {
			// If the runner cannot create the folder, neither can the agent.
			if err := makeDirs(r.path(name)); err != nil && !cannotWrite(err) {
				return err
			}
		}
	}
	if stat(r.path("worktrees")).isDir() {
		if err := writeFile(d.placeholder(r)+"/locked", []byte("An Errand prompt is running.\n"), 0o644); err != nil && !cannotWrite(err) {
			return err
		}
	}
	if stat(r.path("objects")).isDir() { // a mount point cannot be renamed, which would move the packs too
		d.Writable = append(d.Writable, r.path("objects"))
	}
	for _, name := range []string{"objects/pack", "objects/info"} {
		if stat(r.path(name)).isDir() {
			d.ReadOnly = append(d.ReadOnly, r.path(name))
		}
	}
	r.Packs = packs(r.Dir)
	r.Alternates = alternates(r.path("objects"), 0)
	d.Reads = append(d.Reads, r.Alternates...)
	return nil
}

// placeholder is a folder that git neither lists nor prunes. Without it the person's git gc would remove an empty
// worktrees folder, and with that the read-only mount.
func (s *state) placeholder(r *repo) string { return r.path("worktrees/errand-guard-" + key(s.Name)) }

func (s *state) removePlaceholders() {
	for _, r := range s.Repos {
		_ = remove(s.placeholder(r))
	}
}

// alternates returns the alternate object folders of an object folder, as deep as git follows them.
func alternates(objects string, depth int) []string {
	var all []string
	for line := range strings.SplitSeq(readText(filepath.Join(objects, "info/alternates")), "\n") {
		if line == "" || line[0] == '#' || depth > 5 {
			continue
		}
		if dir, err := filepath.EvalSymlinks(joinPath(objects, line)); err == nil && stat(filepath.Join(dir, "pack")).isDir() {
			all = append(append(all, dir), alternates(dir, depth+1)...)
		}
	}
	return all
}

// watchSettings protects the config files and hooks of every repository, and the files that they refer to.
func (d *discovery) watchSettings(ctx context.Context) error {
	hooksPaths := map[string][]string{}
	for _, r := range d.Repos {
		for _, name := range []string{"config", "config.worktree"} {
			paths, err := d.watchConfig(ctx, r.path(name), 0)
			if err != nil {
				return err
			}
			hooksPaths[r.Dir] = append(hooksPaths[r.Dir], paths...)
		}
		if !r.Linked {
			d.watchHooks(ctx, r.path("hooks"))
		}
	}
	for top, dir := range d.checkouts {
		for _, path := range slices.Concat(hooksPaths[dir], hooksPaths[commonDir(dir)], []string{d.HooksPath}) {
			if path != "" {
				d.watchHooks(ctx, joinPath(top, expandHome(path)))
			}
		}
	}
	return ctx.Err()
}

var namesFiles = regexp.MustCompile(`(?i)include|hookspath`)

// watchConfig watches a config file and those that it includes, and returns their values of core.hooksPath.
func (d *discovery) watchConfig(ctx context.Context, path string, depth int) (hooksPaths []string, err error) {
	resolved := d.watchLinks(path, false)
	text := readText(resolved)
	if d.writable(resolved) {
		text = d.watch(watch{Path: resolved, Config: text}).Config
	} else if stat(resolved).isFile() {
		d.Reads = append(d.Reads, resolved)
	}
	if depth > 10 || !namesFiles.MatchString(text) {
		return nil, nil
	}
	settings, err := parseConfig(ctx, text)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	for _, s := range settings {
		if s.key == "core.hookspath" {
			hooksPaths = append(hooksPaths, s.value)
		} else if s.key == "include.path" || strings.HasPrefix(s.key, "includeif.") && strings.HasSuffix(s.key, ".path") {
			more, includeErr := d.watchConfig(ctx, joinPath(filepath.Dir(path), expandHome(s.value)), depth+1)
			hooksPaths, err = append(hooksPaths, more...), errors.Join(err, includeErr)
		}
	}
	return hooksPaths, err
}

// watchHooks watches a folder of hooks, unless git tracks it: then it is the project's code, and changes show in diffs.
func (d *discovery) watchHooks(ctx context.Context, path string) {
	resolved := d.watchLinks(path, true)
	switch {
	case d.writable(resolved) && resolved != d.Root && !d.tracked(ctx, resolved):
		d.watch(watch{Path: resolved, IsHooks: true, Hooks: listHooks(resolved)})
	case !d.writable(resolved) && stat(resolved).isDir():
		d.Reads = append(d.Reads, resolved)
	}
}

func (d *discovery) tracked(ctx context.Context, path string) bool {
	top := filepath.Dir(path)
	for top != "/" && d.checkouts[top] == "" {
		top = filepath.Dir(top)
	}
	if d.checkouts[top] == "" || within(filepath.Join(top, ".git"), path) {
		return false
	}
	out, _ := runGit(ctx, []string{"GIT_DIR=" + d.checkouts[top], "GIT_WORK_TREE=" + top, "GIT_LITERAL_PATHSPECS=1"}, "", "ls-files", "--", path)
	return out != ""
}

// watchLinks returns the real path of a file that need not exist, and watches the links to it that the agent could change.
func (d *discovery) watchLinks(path string, isHooks bool) string {
	for range 40 {
		link := firstLink(path)
		if link == "" {
			break
		}
		target := readLink(link)
		if d.writable(link) {
			w := d.watch(watch{Path: path, IsHooks: isHooks, Link: link, Target: target})
			if w.Link != link {
				break
			}
			target = w.Target
		}
		path = joinPath(filepath.Dir(link), target) + path[len(link):]
	}
	return path
}

// watch adds a watch and returns it. If its path exists, it is mounted read-only.
func (d *discovery) watch(w watch) *watch {
	if i := slices.IndexFunc(d.Watches, func(old *watch) bool { return old.Path == w.Path }); i >= 0 {
		return d.Watches[i]
	}
	if s := stat(w.Path); s.isFile() || s.isDir() {
		w.Mounted = identify(w.Path)
		d.ReadOnly = append(d.ReadOnly, w.Path)
	}
	for _, other := range d.others {
		for _, old := range other.Watches {
			if old.Path == w.Path && !old.stillMounted() { // that guard's agent may have changed the current content
				w.Config, w.Hooks, w.Link, w.Target, w.Exposed = old.Config, old.Hooks, old.Link, old.Target, true
			}
		}
	}
	d.Watches = append(d.Watches, &w)
	return &w
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}
