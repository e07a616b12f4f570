package shadowgit

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// Span is a period of one author's work, given by the snapshots at its start and its end.
type Span struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// RebaseSpan moves a span onto a later snapshot, which also has somebody else's changes. It returns a new start: a snapshot
// that differs from the later one only by the span's changes. If both changed the same lines there is none, and ok is false.
func (r *Repo) RebaseSpan(ctx context.Context, s Span, later string) (from string, ok bool, err error) {
	switch s.To {
	case later:
		return s.From, true, nil
	case s.From:
		return later, true, nil
	}
	from, conflicting, err := r.rebaseSpan(ctx, s, later)
	return from, len(conflicting) == 0, err
}

// rebaseSpan also returns the span's changes that conflict. The result has those files as the later snapshot does.
func (r *Repo) rebaseSpan(ctx context.Context, s Span, later string) (from string, conflicting []change, err error) {
	all, err := r.read(ctx, s.From, s.To, later)
	if err != nil {
		return "", nil, err
	}
	start, end := all[0], all[1]
	own, err := r.changes(ctx, s.From, s.To)
	if err != nil {
		return "", nil, err
	}
	others, err := r.changeSet(ctx, s.To, later)
	if err != nil {
		return "", nil, err
	}
	d := derive(all[2])
	for path, g := range end.leftOut {
		if _, before := start.leftOut[path]; !before && d.leftOut[path].reason == g.reason {
			delete(d.leftOut, path)
		}
	}
	for path, g := range start.leftOut {
		if end.leftOut[path] != g {
			d.leftOut[path] = g
		}
	}
	for _, c := range own {
		v, ok := c.Old, !others.hasTypeConflict(c.Path)
		if other, both := others.files[c.Path]; ok && both {
			if v, ok, err = r.mergeVersions(ctx, c.New, c.Old, other.New); err != nil {
				return "", nil, err
			}
		}
		switch {
		case !ok:
			conflicting = append(conflicting, c)
		case v.Mode == c.New.Mode && end.perms.of(v.Mode, c.Path) != all[2].perms.of(v.Mode, c.Path):
			d.set(c.Path, v, all[2]) // The other author set its permissions.
		default:
			d.set(c.Path, v, start)
		}
	}
	from, err = r.storeDerived(ctx, d, s.From)
	return from, conflicting, err
}

// Join returns two snapshots whose patch has the changes of some spans, in order, and none from between the spans. If a
// file's changes in two spans cannot be combined without those in between, the patch has only the later span's.
func (r *Repo) Join(ctx context.Context, spans []Span) (Span, error) {
	whole := spans[0]
	for _, next := range spans[1:] {
		from, conflicting, err := r.rebaseSpan(ctx, whole, next.From)
		if err == nil {
			whole, err = r.addConflicting(ctx, whole, next, from, conflicting)
		}
		if err != nil {
			return Span{}, err
		}
	}
	return whole, nil
}

// addConflicting completes a join. A change that could not be rebased onto the next span is kept as it was made, and the
// next span's change to that file is merged into it.
func (r *Repo) addConflicting(ctx context.Context, earlier, next Span, from string, conflicting []change) (joined Span, err error) {
	all, err := r.read(ctx, earlier.From, earlier.To, from, next.To)
	if err != nil {
		return Span{}, err
	}
	later, err := r.changeSet(ctx, next.From, next.To)
	if err != nil {
		return Span{}, err
	}
	sinceThen, err := r.changeSet(ctx, earlier.To, next.To)
	if err != nil {
		return Span{}, err
	}
	start, end := derive(all[2]), derive(all[3])
	for _, c := range conflicting {
		v, ok := c.New, !sinceThen.hasTypeConflict(c.Path) && !all[0].omits(c.Path) && !all[1].omits(c.Path)
		if again, both := later.files[c.Path]; ok && both {
			if v, ok, err = r.mergeVersions(ctx, again.Old, again.New, c.New); err != nil {
				return Span{}, err
			}
		}
		if ok {
			start.set(c.Path, c.Old, all[0])
			end.set(c.Path, v, all[1])
		}
	}
	if joined.From, err = r.storeDerived(ctx, start, from); err == nil {
		joined.To, err = r.storeDerived(ctx, end, next.To)
	}
	return joined, err
}

// AsOf returns a span's end without the files that were written after a time. See [Repo.EndBetween].
func (r *Repo) AsOf(ctx context.Context, s Span, at time.Time) (string, error) {
	ref, _, err := r.EndBetween(ctx, s, at, at)
	return ref, err
}

// EndBetween returns the snapshot at which a span's author stopped, which happened at an unknown time between earliest and latest.
// The span's end must be the directory as it is now. A file that was written after latest is as at the span's start.
// uncertain lists the changes in the result that may have been made after earliest, and so by somebody else.
func (r *Repo) EndBetween(ctx context.Context, s Span, earliest, latest time.Time) (ref string, uncertain []string, err error) {
	pair, err := r.read(ctx, s.From, s.To)
	if err != nil {
		return "", nil, err
	}
	changes, err := r.changes(ctx, s.From, s.To)
	if err != nil {
		return "", nil, err
	}
	d := derive(pair[1])
	for _, c := range changes {
		switch changed := r.lastChange(c.Path); {
		case changed.After(latest) && !c.New.absent():
			d.set(c.Path, c.Old, pair[0])
		case changed.After(earliest):
			uncertain = append(uncertain, c.Path)
		}
	}
	if len(d.files) == 0 {
		return s.To, uncertain, nil
	}
	ref, err = r.storeDerived(ctx, d, s.To)
	return ref, uncertain, err
}

// lastChange returns when a file was last changed. For a deleted file it returns an upper bound: the time of the nearest
// folder above it that still exists.
func (r *Repo) lastChange(path string) time.Time {
	for _, name := range append(slices.Collect(pathAndParents(path)), "") {
		if info, err := os.Lstat(r.abs(name)); err == nil {
			return time.Unix(0, statOf(info).Changed)
		}
	}
	return time.Now()
}

// changeSet is the changes between two snapshots, indexed by path.
type changeSet struct {
	files   map[string]change
	folders map[string]bool // those above a file that was written
}

func (r *Repo) changeSet(ctx context.Context, from, to string) (changeSet, error) {
	changes, err := r.changes(ctx, from, to)
	set := changeSet{map[string]change{}, map[string]bool{}}
	for _, c := range changes {
		set.files[c.Path] = c
		for folder := range pathAndParents(c.Path) {
			if folder != c.Path && !c.New.absent() {
				set.folders[folder] = true
			}
		}
	}
	return set, err
}

// hasTypeConflict reports whether the changes need a folder at a file's path, or put a file in the place of one of its
// folders.
func (s changeSet) hasTypeConflict(path string) bool {
	for folder := range pathAndParents(path) {
		if c, ok := s.files[folder]; ok && folder != path && !c.New.absent() {
			return true
		}
	}
	return s.folders[path]
}

// mergeVersions is a three-way merge of one file. It reports false for a conflict.
func (r *Repo) mergeVersions(ctx context.Context, base, ours, theirs version) (merged version, ok bool, err error) {
	if ours == theirs {
		return ours, true, nil
	}
	dir, err := os.MkdirTemp(r.gitDir, "errand-merge-")
	if err != nil {
		return merged, false, err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout", "--quiet"}
	for i, v := range []version{ours, base, theirs} {
		if v.Mode != modeFile && v.Mode != modeExecutable {
			return merged, false, nil
		}
		path := filepath.Join(dir, strconv.Itoa(i))
		content, err := r.git.pipe(ctx, "", "cat-file", "blob", v.Blob)
		if err := errors.Join(err, os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return merged, false, err
		}
		args = append(args, path)
	}
	content, err := r.git.pipe(ctx, "", args...)
	if _, refused := errors.AsType[*exec.ExitError](err); refused { // There are conflicts, or the file is binary.
		return merged, false, nil
	} else if err != nil {
		return merged, false, err
	}
	if merged.Mode = ours.Mode; ours.Mode == base.Mode {
		merged.Mode = theirs.Mode
	}
	merged.Blob, err = r.storeBlob(ctx, content)
	return merged, err == nil, err
}
