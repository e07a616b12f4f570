//go:build linux || darwin

package gitguard

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
)

// Guard protects the repositories that one prompt can write to. Its methods may be called from several goroutines.
type Guard struct {
	store string

	mu           sync.Mutex
	state        *state
	unsaved      bool
	ended        bool
	notices      []string
	lastFailure  string
	folders      map[string]*folder // what the last scan saw, by the path at which it started
	foldersStale bool
	cleanConfigs map[string]string // by path, the content of each config file that was found safe
}

// state is what a guard saves in the store, so that End can still run after a crash.
type state struct {
	Name, Root string
	Began      time.Time
	HooksPath  string // the person's global core.hooksPath

	Repos    []*repo
	Watches  []*watch
	GitFiles map[string]string // the target of each .git file

	Writable, ReadOnly, Reads []string
}

func (s *state) repoAt(dir string) *repo {
	if i := slices.IndexFunc(s.Repos, func(r *repo) bool { return r.Dir == dir }); i >= 0 {
		return s.Repos[i]
	}
	return nil
}

// writable reports whether path is in the root or in a guarded git directory.
func (s *state) writable(path string) bool {
	return within(s.Root, path) || slices.ContainsFunc(s.Repos, func(r *repo) bool { return within(r.Dir, path) })
}

// sealed reports whether path is in a repository's modules or worktrees folder, where the agent cannot write.
func (s *state) sealed(path string) bool {
	var nearest *repo
	for _, r := range s.Repos {
		if within(r.Dir, path) && (nearest == nil || within(nearest.Dir, r.Dir)) {
			nearest = r
		}
	}
	if nearest != nil {
		for name, id := range nearest.Sealed {
			if within(nearest.path(name), path) {
				return identify(nearest.path(name)) == id
			}
		}
	}
	return false
}

// Begin guards the repositories in and around root, the folder that the agent may write to. store is a folder out of the
// agent's reach, which all guards share and which lasts between prompts. name is unique to the prompt.
func Begin(ctx context.Context, store, name, root string) (*Guard, error) {
	g, err := begin(ctx, store, name, root)
	if err != nil {
		return nil, fmt.Errorf("protect the git history of %s: %w", root, err)
	}
	return g, nil
}

func begin(ctx context.Context, store, name, root string) (_ *Guard, err error) {
	root, err = realPath(root)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(store, 0o700); err != nil {
		return nil, err
	}
	if store, err = realPath(store); err != nil {
		return nil, err
	}
	g := newGuard(store, &state{Name: name, Root: root, Began: time.Now(), GitFiles: map[string]string{}})
	if stat(g.statePath()).exists() {
		return nil, fmt.Errorf("the guard %q has begun already, and must end first", name)
	}
	defer func() {
		if err != nil {
			g.state.removePlaceholders()
		}
	}()
	settings, err := userSettings(ctx)
	if err != nil {
		return nil, err
	}
	g.state.HooksPath = lastValue(settings, "core.hookspath")
	found := g.scan(ctx, []string{root}, func(path string) bool { // submodules and worktrees are found by their .git files
		return slices.Contains([]string{"objects", "modules", "worktrees"}, filepath.Base(path)) && looksLikeGitDir(filepath.Dir(path))
	})
	others, err := activeGuards(store)
	if err = errors.Join(err, found.err); err != nil {
		return nil, err
	}
	d := discovery{state: g.state, others: others, checkouts: map[string]string{}}
	if err := d.find(ctx, found); err != nil {
		return nil, err
	}
	if err := d.watchSettings(ctx); err != nil {
		return nil, err
	}
	for _, r := range g.state.Repos {
		err := g.withBackup(ctx, r, func(b *backup) error {
			if usesBackup(others, r.Backup) { // any damage was done by another agent, and must not be backed up
				if err := g.repair(ctx, b, false); err != nil {
					return err
				}
			} else if err := g.startBackup(ctx, b); err != nil {
				return err
			}
			_, err := r.History.observe(ctx, b, true)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return g, g.save()
}

func newGuard(store string, s *state) *Guard {
	g := &Guard{store: store, state: s, cleanConfigs: map[string]string{}}
	if load(g.scanPath(), &g.folders) != nil || g.folders == nil {
		g.folders = map[string]*folder{}
	}
	return g
}

// Resume returns the guard that began under this name and has not ended, or nil. The caller then calls End.
func Resume(store, name string) (*Guard, error) {
	s := new(state)
	store, err := realPath(store)
	if err == nil {
		err = load(filepath.Join(store, guardsFolder, key(name)), s)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return newGuard(store, s), nil
}

// Writable returns the folders to mount writable, each as a mount of its own so that it cannot be renamed or replaced.
func (g *Guard) Writable() []string { return sortedSet(g.state.Writable) }

// ReadOnly returns the paths to mount read-only. Where they nest with those of Writable, the deeper one must win.
func (g *Guard) ReadOnly() []string { return sortedSet(g.state.ReadOnly) }

// Readable returns the paths outside root that git must be able to read, such as the rest of the work tree when root is
// a subfolder. They may hold root, so they are mounted first.
func (g *Guard) Readable() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(sortedSet(g.state.Reads), g.state.writable)
}

func sortedSet(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

// Check disables hooks and settings that the agent planted, repairs a git directory that git can no longer use, and
// backs up what is new, so that commits made during the prompt are safe too. Call it after each tool call. It returns
// notices for the user.
func (g *Guard) Check(ctx context.Context) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ended {
		return nil
	}
	_, err := g.check(ctx, false)
	if g.unsaved {
		err = errors.Join(err, g.save())
	}
	if err != nil && ctx.Err() == nil && err.Error() != g.lastFailure {
		g.lastFailure = err.Error()
		g.notify("The git repositories could not be checked completely: %s", display(g.lastFailure))
	}
	return g.takeNotices()
}

// End is the final Check, for when the agent's processes are gone. It also verifies the objects, saves the commits that
// lost their refs, and returns the command that restores them. After an error the guard is still active, and End may be
// called again.
func (g *Guard) End(ctx context.Context) ([]string, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ended {
		return nil, nil
	}
	lost, err := g.check(ctx, true)
	notices := g.takeNotices()
	if len(lost.commands) > 0 {
		notice, scriptErr := g.lossNotice(lost)
		if err = errors.Join(err, scriptErr); scriptErr == nil {
			notices = append(notices, notice)
		}
	}
	if err != nil {
		return notices, fmt.Errorf("check the git history of %s: %w", g.state.Root, errors.Join(err, g.save()))
	}
	if g.foldersStale {
		_ = saveCache(g.scanPath(), g.folders)
	}
	g.ended = true
	g.state.removePlaceholders()
	return notices, remove(g.statePath())
}

// check continues after an error, so that one problem does not prevent the other repairs.
func (g *Guard) check(ctx context.Context, last bool) (lost loss, err error) {
	found := g.scanWritable(ctx)
	if g.followMoves(found.gitDirs) {
		found = g.scanWritable(ctx)
	}
	for _, r := range g.state.Repos {
		if identify(r.Dir) != r.ID { // a mount point can be removed only from outside
			if last {
				g.notify("%s was moved, replaced or deleted from outside the sandbox, so it was not restored.", display(r.Dir))
			}
			continue
		}
		// Clean first, so that planted settings cannot redirect git, and again afterwards, because a repair may restore
		// planted lines.
		err = errors.Join(err, g.cleanRepo(r), g.withBackup(ctx, r, func(b *backup) error {
			err := g.repair(ctx, b, last)
			changed, observeErr := r.History.observe(ctx, b, false)
			if g.unsaved = g.unsaved || changed; !last || r.Linked || observeErr != nil {
				return errors.Join(err, observeErr)
			}
			l, settleErr := r.History.saveLostCommits(ctx, b, g.state.Began)
			lost.names, lost.commands = append(lost.names, l.names...), append(lost.commands, l.commands...)
			return errors.Join(err, settleErr)
		}), g.cleanRepo(r))
	}
	for _, w := range g.state.Watches {
		err = errors.Join(err, g.cleanWatch(ctx, w))
	}
	fresh := slices.DeleteFunc(found.gitDirs, func(dir string) bool {
		r := g.state.repoAt(dir)
		return r != nil && identify(dir) == r.ID
	})
	for _, dir := range fresh {
		err = errors.Join(err, g.cleanNewRepo(ctx, dir))
	}
	for _, path := range found.gitFiles {
		err = errors.Join(err, g.cleanGitFile(ctx, path, fresh))
	}
	return lost, errors.Join(err, found.err)
}

// startBackup backs up a git directory that no agent is using. Its current state is the user's, so it is accepted as it is.
func (g *Guard) startBackup(ctx context.Context, b *backup) error {
	listedAt := time.Now()
	files, err := g.listAndClean(b.repo.Dir, math.MaxInt64, isBackedUp)
	if err != nil {
		return err
	}
	return errors.Join(b.saveFiles(files, listedAt, true), b.saveObjects(ctx, true))
}

// repair repairs a git directory from its backup, and then updates the backup. It verifies every object only in the
// last check, or if the directory was destroyed.
func (g *Guard) repair(ctx context.Context, b *backup, last bool) error {
	r := b.repo
	if s := stat(r.Dir); s.Changed >= r.Started && s.Mode&0o700 != 0o700 {
		grant(r.Dir, 0o700)
	}
	enter := func(folder string) bool {
		return isBackedUp(folder) || last && !isObjectFolder(folder) &&
			!slices.Contains([]string{"hooks", "modules", "worktrees", "objects/pack", "objects/info"}, folder)
	}
	listedAt := time.Now()
	files, err := g.listAndClean(r.Dir, r.Started, enter)
	if err != nil {
		return err
	}
	d, err := b.repairFiles(ctx, files)
	if r.History.recordRefs(d.replaced); len(d.restored) > 0 {
		var sweepErr error
		files, sweepErr = g.listAndClean(r.Dir, r.Started, enter)
		err = errors.Join(err, sweepErr)
	}
	if err == nil { // after an error, the backup may hold the only valid version of a file
		err = b.saveFiles(files, listedAt, false) // before the objects, so that every ref in the backup has its commit
	}
	err = errors.Join(err, b.saveObjects(ctx, false))

	var objects int
	if (last || d.destroyed) && !r.Linked {
		var objectsErr error
		objects, objectsErr = b.repairObjects(ctx, slices.Collect(maps.Keys(r.History.Seen)))
		cut, shallowErr := b.repairShallow(ctx)
		if err = errors.Join(err, objectsErr, shallowErr); cut && shallowErr == nil {
			g.notify("History in %s had been cut short, as by git fetch --depth. It is complete again.", display(r.Dir))
		}
	}
	switch {
	case err != nil:
	case d.destroyed:
		g.notify("The git directory %s was deleted or damaged. It has been restored, with its commits, branches, tags and stashes.", display(r.Dir))
	case objects+len(d.restored) > 0:
		g.notify("Repaired %s that had been deleted or damaged in %s.", english.Plural(objects+len(d.restored), "file", ""), display(r.Dir))
	}
	return err
}

func (g *Guard) scanPath() string { return filepath.Join(g.store, scansFolder, key(g.state.Root)) }

func (g *Guard) scan(ctx context.Context, tops []string, skip func(path string) bool) *scan {
	s := &scan{skip: func(path string) bool { return path == g.store || skip(path) }}
	for _, top := range tops {
		if g.folders[top] == nil {
			g.folders[top] = new(folder)
		}
		s.visit(ctx, top, g.folders[top])
	}
	s.gitDirs, s.gitFiles = sortedSet(s.gitDirs), sortedSet(s.gitFiles)
	g.foldersStale = g.foldersStale || s.changed
	return s
}

// scanWritable scans everything that the agent can write to, except the objects of the person's repositories.
func (g *Guard) scanWritable(ctx context.Context) *scan {
	tops, skip := []string{g.state.Root}, map[string]bool{}
	for _, r := range g.state.Repos {
		if identify(r.Dir) != r.ID {
			continue
		}
		tops = append(tops, r.Dir)
		skip[r.path("objects")] = true
		for name, id := range r.Sealed {
			skip[r.path(name)] = identify(r.path(name)) == id
		}
	}
	return g.scan(ctx, tops, func(path string) bool { return skip[path] })
}

// followMoves keeps track of the repositories whose folders were renamed, and reports whether there were any.
func (g *Guard) followMoves(gitDirs []string) (moved bool) {
	for _, r := range g.state.Repos {
		if identify(r.Dir) == r.ID {
			continue
		}
		i := slices.IndexFunc(gitDirs, func(dir string) bool { return identify(dir) == r.ID })
		if i < 0 {
			continue
		}
		from, to := r.Dir, gitDirs[i]
		if filepath.Base(from) == ".git" && filepath.Base(to) == ".git" {
			from, to = filepath.Dir(from), filepath.Dir(to)
		}
		g.state.move(from, to)
		moved, g.unsaved = true, true
	}
	return moved
}

func (s *state) move(from, to string) {
	moved := func(path string) string {
		if within(from, path) {
			return to + path[len(from):]
		}
		return path
	}
	for _, r := range s.Repos {
		if identify(moved(r.Dir)) == r.ID {
			r.Dir = moved(r.Dir)
		}
	}
	for _, w := range s.Watches {
		w.Path, w.Link = moved(w.Path), moved(w.Link)
	}
	gitFiles := map[string]string{}
	for path, target := range s.GitFiles {
		if filepath.IsAbs(target) || within(from, joinPath(filepath.Dir(path), target)) { // it still names the same directory
			path = moved(path)
		}
		gitFiles[path] = target
	}
	s.GitFiles = gitFiles
}
