package shadowgit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// ConflictError means that Revert changed nothing, because it would have lost later work.
type ConflictError struct {
	Paths []string // sorted
}

func (e *ConflictError) Error() string {
	const most = 20
	return fmt.Sprintf("nothing was undone, because of later changes to %s; undo those first, or edit by hand", FormatFirstPaths(e.Paths, most))
}

func conflict(paths []string) error {
	slices.Sort(paths)
	return &ConflictError{Paths: slices.Compact(paths)}
}

// Revert takes the changes between two snapshots out of the current files, by a three-way merge, and then those of any
// earlier spans, which are given oldest first. It undoes all of those changes or none, and returns a *ConflictError if later
// changes conflict. It does not touch a file that the snapshots left out, or one that is ignored or left out now. Reverting
// the same span again changes nothing.
func (r *Repo) Revert(ctx context.Context, from, to string, earlier ...Span) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.git.require(ctx, OldestGitForUndo); err != nil {
		return err
	}
	if err := r.rollBack(ctx); err != nil {
		return err
	}
	undone, err := r.compareEach(ctx, append(slices.Clone(earlier), Span{from, to}))
	if err != nil || len(undone) == 0 {
		return err
	}
	now, err := r.snapshot(ctx)
	if err != nil {
		return err
	}
	edits, conflicts, err := r.planRevert(ctx, undone, now)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		return conflict(conflicts)
	}
	return r.apply(ctx, edits, earlierPerms(undone, now))
}

// Conflicts returns the files in which reverting some spans would conflict, if the directory were at the snapshot at.
func (r *Repo) Conflicts(ctx context.Context, spans []Span, at string) ([]string, error) {
	undone, err := r.compareEach(ctx, spans)
	if err != nil {
		return nil, err
	}
	state, err := r.read(ctx, at)
	if err != nil {
		return nil, err
	}
	_, conflicts, err := r.planRevert(ctx, undone, state[0])
	return conflicts, err
}

// Changed returns the files that some spans changed.
func (r *Repo) Changed(ctx context.Context, spans []Span) (paths []string, err error) {
	all, err := r.compareEach(ctx, spans)
	for _, c := range all {
		for _, changed := range c.changes {
			paths = append(paths, changed.Path)
		}
	}
	return paths, err
}

// compareEach returns the comparisons of the spans that changed something, latest first.
func (r *Repo) compareEach(ctx context.Context, spans []Span) (all []comparison, err error) {
	for _, s := range slices.Backward(spans) {
		c, err := r.compare(ctx, s.From, s.To)
		if err != nil {
			return nil, err
		}
		if len(c.changes) > 0 {
			all = append(all, c)
		}
	}
	return all, nil
}

// planRevert returns the edits that undo some comparisons in a snapshot, and the files that conflict.
func (r *Repo) planRevert(ctx context.Context, undone []comparison, now snapshot) (edits []change, conflicts []string, err error) {
	tree := now.tree
	var changes []change
	for _, c := range undone {
		var more []string
		if tree, more, err = r.merge(ctx, c, tree); err != nil {
			return nil, nil, err
		}
		conflicts, changes = append(conflicts, more...), append(changes, c.changes...)
	}
	edits, err = r.changes(ctx, now.tree, tree)
	return edits, append(conflicts, blocked(now.leftOut, changes, edits)...), err
}

// earlierPerms returns the permissions that an undo restores: those of the changed files, unless somebody has changed them
// since, and those of their folders. A folder's key has a final slash.
func earlierPerms(undone []comparison, now snapshot) map[string]fs.FileMode {
	earlier := map[string]fs.FileMode{}
	for _, c := range undone {
		before, after := c.ends[0].perms, c.ends[1].perms
		for _, file := range c.changes {
			perm := before.of(file.Old.Mode, file.Path)
			if perm == 0 {
				continue
			}
			current := cmp.Or(earlier[file.Path], now.perms.of(file.New.Mode, file.Path))
			if file.New.absent() || current == after.of(file.New.Mode, file.Path) {
				earlier[file.Path] = perm
			}
			for folder := range pathAndParents(path.Dir(file.Path)) {
				earlier[folder+"/"] = before.of(modeFolder, folder)
			}
		}
	}
	return earlier
}

// merge returns the tree that results from undoing a comparison's changes in the tree now.
func (r *Repo) merge(ctx context.Context, undone comparison, now string) (tree string, conflicts []string, err error) {
	commits, err := r.write(ctx, func(im *importer) {
		base := undone.commit(im, undone.to, "")
		im.commit("", now, base)
		undone.commit(im, undone.from, base)
	})
	if err != nil {
		return "", nil, err
	}
	ours, theirs := commits[1], commits[2]
	out, err := r.git.text(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	result := fields(out)
	if err != nil && (!isExitOne(err) || len(result) < 2) {
		return "", nil, err
	}
	if len(result) == 0 {
		return "", nil, errors.New("git merge-tree gave no tree")
	}
	for _, path := range result[1:] {
		// In a conflict between a file and a folder, git adds the commit's ID to the file's name.
		conflicts = append(conflicts, strings.TrimSuffix(strings.TrimSuffix(path, "~"+ours), "~"+theirs))
	}
	return result[0], conflicts, nil
}

// blocked returns the paths that cannot be undone without touching something that no snapshot holds.
func blocked(left leftOut, undone, edits []change) (paths []string) {
	for _, c := range slices.Concat(undone, edits) {
		if _, ok := left.covering(c.Path); ok {
			paths = append(paths, c.Path)
		}
	}
	written := map[string]bool{}
	for _, c := range edits {
		written[c.Path] = !c.New.absent()
	}
	for path := range left {
		for folder := range pathAndParents(path) {
			if written[folder] {
				paths = append(paths, folder)
			}
		}
	}
	return paths
}
