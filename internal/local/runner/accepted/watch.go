package accepted

import (
	"errors"
	"sync"
)

// Watch tells files when one execution's programs can write to them. The zero value is stopped, and all calls but Start do
// nothing then. It is safe for concurrent use.
type Watch struct {
	mu     sync.Mutex // guards the rest
	scope  Scope
	isIdle bool
	// worktreeStart is the worktree's version when the program started.
	worktreeStart   version
	changedWorktree bool
}

// Scope is where a program can write.
type Scope struct {
	// Files are those of the projects that it can reach.
	Files []*File
	// WorktreeDir, if set, is where it works on a checkout of Project.
	WorktreeDir string
	Project     *File
}

// Start comes before a program starts. Stop must follow, also after an error.
func (w *Watch) Start(scope Scope) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.scope, w.isIdle = scope, false; scope.WorktreeDir != "" {
		w.worktreeStart = readVersion(scope.WorktreeDir)
	}
	return w.updateAll(func(f *File) {
		f.watches++
		f.addWriter()
	})
}

// Stop comes after all of the program's processes have gone.
func (w *Watch) Stop() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.updateAll(func(f *File) {
		if w.isIdle {
			f.addWriter()
		}
		f.removeWriter()
		f.watches--
	})
	if dir, project := w.scope.WorktreeDir, w.scope.Project; dir != "" && project != nil {
		if now := readVersion(dir); now.digest() != w.worktreeStart.digest() {
			w.changedWorktree = true
			err = errors.Join(err, project.update(func() { project.ignore(now) })) // A merge will bring this version to the project.
		}
	}
	w.scope = Scope{}
	return err
}

// ChangedWorktree reports whether any of the programs has changed the worktree's errand.yaml.
func (w *Watch) ChangedWorktree() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changedWorktree
}

// SetIdle records that the program cannot write from now on.
func (w *Watch) SetIdle() { w.changeIdle(true, (*File).removeWriter) }

// ClearIdle comes before the program can write again. What changed meanwhile is a person's.
func (w *Watch) ClearIdle() { w.changeIdle(false, (*File).addWriter) }

// RetractIdle records that the program was not idle after all.
func (w *Watch) RetractIdle() { w.changeIdle(false, func(f *File) { f.writers++ }) }

func (w *Watch) changeIdle(isIdle bool, change func(*File)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isIdle != isIdle {
		w.isIdle = isIdle
		_ = w.updateAll(change) // Stop saves the record again, and reports a failure.
	}
}

func (w *Watch) updateAll(change func(*File)) (err error) {
	for _, f := range w.scope.Files {
		err = errors.Join(err, f.update(func() { change(f) }))
	}
	return err
}

func (f *File) addWriter() {
	if f.writers == 0 {
		f.accept(readVersion(f.dir))
	}
	f.writers++
}

func (f *File) removeWriter() {
	f.ignore(readVersion(f.dir))
	f.writers--
}
