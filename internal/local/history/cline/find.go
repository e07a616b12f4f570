package cline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/clinecli"
)

// ErrNoHistory reports a path that exists and has no task in it, such as the store of an extension never used.
var ErrNoHistory = errors.New("holds no history of Cline, Roo Code or Kilo Code")

// maxDepth reaches from an editor's folder through User, globalStorage and a store to its tasks folder.
const maxDepth = 4

// Find lists the tasks at a path, in the classic format and the newest. The path is a store, a globalStorage folder, a
// folder of tasks, one task's folder or a single file.
//
// It only lists and stats, except that it reads the first message of a task whose folder does not give its id. A task
// that cannot be read is listed too, and its Read says why. Of two copies of a task, the later is listed.
func Find(path string) ([]history.Entry, error) {
	resolved, err := filepath.Abs(path)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w; check the path", path, fs.ErrNotExist)
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}

	f := finder{stores: map[string]*store{}, places: map[string]int{}}
	if isDir(resolved) {
		err = f.folder(resolved, maxDepth)
	} else {
		err = f.file(resolved)
	}
	switch {
	case len(f.entries) == 0 && holdsKiloDatabase(resolved):
		return nil, ErrKiloDatabase
	case err != nil:
		return nil, err
	case len(f.entries) == 0:
		return nil, fmt.Errorf("%s %w; name a store, a task's folder or its %s", path, ErrNoHistory, uiName)
	}
	return f.entries, nil
}

type finder struct {
	entries []history.Entry
	places  map[string]int    // where each id is in entries
	stores  map[string]*store // by folder
}

func (f *finder) add(entries ...history.Entry) {
	for _, e := range entries {
		switch i, known := f.places[e.ID]; {
		case !known:
			f.places[e.ID] = len(f.entries)
			f.entries = append(f.entries, e)
		case e.Modified.After(f.entries[i].Modified):
			f.entries[i] = e
		}
	}
}

// addUnreadable adds an entry for a path that cannot be read, so that it is reported without stopping the search.
func (f *finder) addUnreadable(path string, err error) {
	f.add(history.Entry{
		Source: history.Cline, ID: path, Path: path, Fingerprint: "unreadable",
		Read: func(context.Context) (*history.Conversation, error) { return nil, err },
	})
}

// task lists the task in a folder, and reports whether there is one.
func (f *finder) task(dir string) bool {
	t := taskIn(dir)
	if t.ui == "" && t.api == "" && (!inTasksFolder(dir) || !idPattern.MatchString(t.name)) {
		return false
	}
	root := filepath.Dir(filepath.Dir(dir))
	if f.stores[root] == nil {
		f.stores[root] = newStore(root)
	}
	t.store = f.stores[root]
	f.add(t.entry())
	return true
}

func (f *finder) folder(dir string, depth int) error {
	if f.task(dir) {
		return nil
	}
	children, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, child := range children {
		path := filepath.Join(dir, child.Name())
		if !child.IsDir() && !isDir(path) || f.task(path) || depth == 0 || !leadsToTasks(path) {
			continue
		}
		if err := f.folder(path, depth-1); err != nil {
			f.addUnreadable(path, err)
		}
	}
	sessions, err := clinecli.Find(dir)
	f.add(sessions...)
	if err != nil {
		f.addUnreadable(dir, err)
	}
	return nil
}

func leadsToTasks(dir string) bool {
	name := filepath.Base(dir)
	return slices.Contains([]string{"User", "globalStorage", "data", "tasks"}, name) ||
		slices.Contains(extensions, name) || isDir(filepath.Join(dir, "tasks"))
}

func (f *finder) file(path string) error {
	if slices.Contains(taskFiles, filepath.Base(path)) && f.task(filepath.Dir(path)) {
		return nil
	}
	sessions, err := clinecli.Find(path)
	if f.add(sessions...); len(sessions) > 0 || err != nil {
		return err
	}
	t, err := looseTask(path)
	if t != nil {
		f.add(t.entry())
	}
	return err
}
