package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/local/gitguard"
)

// Options are the operator's choices.
type Options struct {
	// Level is the level that is wanted.
	Level Level
	// Hidden are Errand's own files, folders and sockets, which no confined program may reach.
	Hidden []string
	// AllowHosts are host patterns, as rules have them, that a full sandbox may reach.
	AllowHosts []string
	// AllowRead and AllowWrite are further paths that a full sandbox may read, and write.
	AllowRead, AllowWrite []string
}

// Config is what a launcher needs.
type Config struct {
	Options
	// Dir is the launcher's own folder.
	Dir string
	// Env is the environment that programs inherit.
	Env []string
	// Projects are the real paths of the folders that agents write to. Nothing in them is trusted.
	Projects []string
	// Programs are the command lines that will run in every box, such as the agent's.
	Programs [][]string
}

// Launcher opens the sandboxes of one runner. It is safe for concurrent use.
type Launcher struct {
	cfg     Config
	env     environment
	status  Status
	backend backend // nil at the level Off
	// toolchains are the installations that a full sandbox shows. They are found once, before any agent has run.
	toolchains []string
	// state serializes changes to the files that the boxes of a project share.
	state sync.Mutex
}

// New checks the options, and finds the strongest level up to the wanted one that passes its canaries on this machine.
func New(ctx context.Context, cfg Config) (*Launcher, error) {
	l := &Launcher{cfg: cfg, env: cfg.Env, status: Status{Level: Off, Wanted: cfg.Level}}
	if err := os.MkdirAll(cfg.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the sandbox's folder: %w", err)
	}
	l.cfg.Dir = realPath(cfg.Dir)
	l.cfg.Hidden = append(slices.Clone(cfg.Hidden), l.cfg.Dir)
	if err := l.checkPaths(); err != nil {
		return nil, err
	}
	if cfg.Level == Full {
		l.toolchains = findToolchains(l.env, cfg.Projects, cfg.Programs)
	}
	for _, level := range Levels[slices.Index(Levels, cfg.Level) : len(Levels)-1] {
		for _, b := range backends(l.env, level) {
			weakness, err := l.probe(ctx, b, level)
			if err == nil {
				l.backend, l.status.Level, l.status.Method = b, level, b.name()
				l.noteProblem(b, weakness)
				return l, b.checkConfig(l.cfg)
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			l.noteProblem(b, err)
		}
	}
	return l, nil
}

// noteProblem keeps only the first problem, since fixing it gives the strongest level.
func (l *Launcher) noteProblem(b backend, problem error) {
	if problem != nil && l.status.Problem == "" {
		l.status.Problem, l.status.Fix = b.explain(problem)
	}
}

// Status returns the result of the launcher's startup probe.
func (l *Launcher) Status() Status {
	status, cfg := l.status, l.cfg
	if status.Level != Full {
		if len(cfg.AllowHosts)+len(cfg.AllowRead)+len(cfg.AllowWrite) > 0 {
			status.Warnings = []string{"--allow-host, --allow-read and --allow-write have no effect: only the full sandbox limits hosts and files."}
		}
		return status
	}
	for _, project := range slices.Sorted(slices.Values(cfg.Projects)) {
		top := repositoryTop(project)
		if top != project && !holdsHome(l.env, top) && !slices.ContainsFunc(cfg.AllowWrite, func(path string) bool { return fspath.Contains(realPath(path), top) }) {
			status.Warnings = append(status.Warnings, fmt.Sprintf("Agents in %s cannot write to the rest of its repository, as a workspace's install "+
				"or a merge would. If they must, make %s the project, or run tasks with --worktree.", project, top))
		}
	}
	return status
}

// checkPaths refuses a path that would defeat the sandbox.
func (l *Launcher) checkPaths() error {
	if l.cfg.Level == Off {
		return nil
	}
	for _, project := range l.cfg.Projects {
		if slices.ContainsFunc(l.cfg.Hidden, func(hidden string) bool { return realPath(hidden) == project }) {
			return fmt.Errorf("--project: %q is Errand's data folder, which agents must not reach; pass another --data-dir", project)
		}
	}
	if l.cfg.Level != Full {
		return nil
	}
	for flag, paths := range map[string][]string{"--project": l.cfg.Projects, "--allow-read": l.cfg.AllowRead, "--allow-write": l.cfg.AllowWrite} {
		for _, path := range paths {
			switch {
			case !exists(path):
				return fmt.Errorf("%s: %q does not exist", flag, path)
			case fspath.Contains(realPath(path), l.env.home()):
				return fmt.Errorf("%s: %q holds your home folder, and so your credentials; name a folder inside it, or pass --sandbox basic", flag, path)
			case flag != "--project" && slices.ContainsFunc(l.cfg.Hidden, func(hidden string) bool { return fspath.Contains(realPath(hidden), realPath(path)) }):
				return fmt.Errorf("%s: %q is part of Errand's own data, which agents must not reach", flag, path)
			}
		}
	}
	return nil
}

// Recover finishes what a box of this name left undone when its runner died. Its processes must be gone.
// It returns what people should be told.
func (l *Launcher) Recover(ctx context.Context, name string) (notices []string, err error) {
	guard, err := l.resumeProjectGuard(name)
	if guard != nil {
		var endErr error
		notices, endErr = guard.end(ctx)
		err = errors.Join(err, endErr)
	}
	return notices, errors.Join(err, removeAll(l.runDir(name)))
}

// Prune frees what a launcher's folder keeps for repositories that no longer exist.
func Prune(dir string) error { return gitguard.Prune(gitStoreIn(dir)) }

func (l *Launcher) runDir(name string) string { return filepath.Join(l.cfg.Dir, "runs", digest(name)) }

func (l *Launcher) projectDir(project string) string {
	return filepath.Join(l.cfg.Dir, "projects", digest(project))
}

func (l *Launcher) gitStore() string { return gitStoreIn(l.cfg.Dir) }

func gitStoreIn(dir string) string { return filepath.Join(dir, "git") }
