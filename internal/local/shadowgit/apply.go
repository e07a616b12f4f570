package shadowgit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// journal records an undo in progress, so that a failure or a crash can be rolled back. It is deleted when the undo ends.
type journal struct {
	Edits []change
	Perms map[string]fs.FileMode // the files' permissions before the undo, of which git stores only the executable bit
}

func (r *Repo) journalPath() string { return filepath.Join(r.gitDir, "errand-undo") }

// apply makes all of the edits to the directory, or none. A file keeps its permissions, unless restored has an entry for it.
func (r *Repo) apply(ctx context.Context, edits []change, restored map[string]fs.FileMode) error {
	j := journal{Edits: edits, Perms: map[string]fs.FileMode{}}
	for _, c := range edits {
		if info, err := os.Lstat(r.abs(c.Path)); err == nil && info.Mode().IsRegular() {
			j.Perms[c.Path] = info.Mode().Perm()
		}
	}
	perms := maps.Clone(j.Perms)
	maps.Copy(perms, restored)
	ed, err := r.editor(perms)
	if err != nil {
		return err
	}
	defer ed.root.Close()
	if err := save(r.journalPath(), j); err != nil {
		return fmt.Errorf("prepare the undo: %w", err)
	}
	for _, c := range removalsFirst(edits) {
		if !ed.has(c.Path, c.Old) {
			err = conflict([]string{c.Path}) // The file was changed after the undo was planned.
		} else if err = ed.set(ctx, c.Path, c.New); err != nil {
			err = fmt.Errorf("undo the change to %q: %w", c.Path, err)
		}
		if err != nil {
			return errors.Join(err, r.rollBack(context.WithoutCancel(ctx)))
		}
	}
	return os.Remove(r.journalPath())
}

// rollBack takes back the edits of an undo that did not finish. A file that someone has changed since stays as it is.
func (r *Repo) rollBack(ctx context.Context) error {
	var j journal
	if err := load(r.journalPath(), &j); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read the record of an unfinished undo: %w; check the files, then delete %s", err, r.journalPath())
	}
	ed, err := r.editor(j.Perms)
	if err != nil {
		return err
	}
	defer ed.root.Close()
	for i, c := range j.Edits {
		j.Edits[i].Old, j.Edits[i].New = c.New, c.Old
		ed.removeTemp(c.Path)
	}
	var failed error
	for _, c := range removalsFirst(j.Edits) {
		if ed.has(c.Path, c.Old) {
			failed = errors.Join(failed, ed.set(ctx, c.Path, c.New))
		}
	}
	if failed != nil {
		return fmt.Errorf("take back an unfinished undo: %w", failed)
	}
	return os.Remove(r.journalPath())
}

// removalsFirst orders edits so that a file or folder has gone before another takes its name.
func removalsFirst(edits []change) []change {
	var removals, writes []change
	for _, c := range edits {
		if c.New.absent() {
			removals = append(removals, c)
		} else {
			writes = append(writes, c)
		}
	}
	return slices.Concat(removals, writes)
}
