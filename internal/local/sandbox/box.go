package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/errand/errand/internal/local/agent/proctree"
)

// Spec describes the sandbox of one prompt.
type Spec struct {
	// Name must be unique among the launcher's open boxes.
	Name string
	// Project is the project's own folder. Boxes of the same project share package caches. It is empty for a box that
	// does no work, such as a startup check, whose Root is then a temporary folder.
	Project string
	// Root is the folder that programs may write to: the project's, or a worktree.
	Root string
	// Readable are additional paths that programs may read, even inside hidden folders.
	Readable []string
	// Env is added to the launcher's environment. It may hold secrets.
	Env []string
	// Needs is what the agent needs in a full sandbox.
	Needs Needs
	// ServerURL is Errand's own, which programs can always reach.
	ServerURL string
	// Hosts decides about the hosts that programs ask for. It may be nil.
	Hosts HostPolicy
}

// Box is the sandbox of one prompt. A nil Box leaves programs unconfined.
type Box struct {
	launcher *Launcher
	spec     Spec
	level    Level
	dir      string // in the launcher's runs folder
	env      environment
	view     *view
	confine  func(proctree.Command) proctree.Command
	cleanups []func()

	// These are set at the level Full.
	network *network
	guard   *projectGuard // nil without a project
}

// Open prepares a box at the launcher's level. The caller must close it once its programs are gone.
func (l *Launcher) Open(ctx context.Context, spec Spec) (*Box, error) {
	b, err := l.open(ctx, spec, l.backend, l.status.Level)
	if err != nil {
		return nil, fmt.Errorf("cannot set the sandbox up: %w", err)
	}
	return b, nil
}

func (l *Launcher) open(ctx context.Context, spec Spec, enforcer backend, level Level) (*Box, error) {
	b := &Box{launcher: l, spec: spec, level: level, dir: l.runDir(spec.Name), env: slices.Clone(l.env)}
	err := errors.Join(removeAll(b.dir), os.MkdirAll(b.ScratchDir(), 0o700), os.MkdirAll(b.tempDir(), 0o700))
	if err == nil && level == Basic {
		b.view = b.basicView()
	}
	if err == nil && level == Full {
		err = b.prepareFull(ctx)
	}
	b.env = b.env.with(spec.Env...)
	if err == nil && level != Off {
		b.confine, err = enforcer.enforce(b)
	}
	if err != nil {
		_, _ = b.Close(context.WithoutCancel(ctx))
		return nil, err
	}
	return b, nil
}

// basicView is the machine as it is, without Errand's own data.
func (b *Box) basicView() *view {
	v := &view{root: writable}
	v.add(hidden, b.launcher.cfg.Hidden...)
	v.add(visible, b.spec.Readable...)
	for _, path := range []string{b.spec.Project, b.spec.Root, b.ScratchDir(), b.tempDir()} {
		if v.at(path).access == hidden {
			v.add(writable, path)
		}
	}
	return v.simplified()
}

// Level returns the level that programs in the box really have.
func (b *Box) Level() Level {
	if b == nil {
		return Off
	}
	return b.level
}

// Env returns the environment for programs in the box.
func (b *Box) Env() []string { return slices.Clone(b.env) }

// ScratchDir returns an empty folder that programs in the box can write to, under the same path as the runner.
func (b *Box) ScratchDir() string { return filepath.Join(b.dir, "scratch") }

func (b *Box) tempDir() string { return filepath.Join(b.dir, "tmp") }

// Confine returns a command that runs c inside the box.
func (b *Box) Confine(c proctree.Command) proctree.Command {
	if b == nil || b.confine == nil {
		return c
	}
	return b.confine(c)
}

// TakeNotice returns a sentence for the model about the hosts that were blocked since the last call, or "".
func (b *Box) TakeNotice() string {
	if b == nil || b.network == nil {
		return ""
	}
	return b.network.takeNotice()
}

// Checkpoint backs up new git history, and disables hooks and settings that a command may have planted in a repository.
// Call it between the agent's tool calls. It returns notices for people.
func (b *Box) Checkpoint(ctx context.Context) (notices []string) {
	if b == nil || b.guard == nil {
		return nil
	}
	return b.guard.git.Check(ctx)
}

// Close ends the box's connections, repairs what its programs did to the project's repositories, and removes its
// temporary files. It returns what people should be told.
func (b *Box) Close(ctx context.Context) (notices []string, err error) {
	if b == nil {
		return nil, nil
	}
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
	if b.guard != nil {
		notices, err = b.guard.end(ctx)
	}
	return notices, errors.Join(err, removeAll(b.dir))
}

func (b *Box) atClose(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }
