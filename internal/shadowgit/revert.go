package shadowgit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ConflictError means that Revert changed nothing, because it would have lost later work.
type ConflictError struct {
	Paths []string // sorted
}

func (e *ConflictError) Error() string {
	const most = 20
	var names []string
	for _, path := range e.Paths[:min(most, len(e.Paths))] {
		names = append(names, strconv.Quote(path))
	}
	if len(e.Paths) > most {
		names = append(names, fmt.Sprintf("and %d more", len(e.Paths)-most))
	}
	return fmt.Sprintf("nothing was undone, because of later changes to %s; undo those first, or edit by hand",
		strings.Join(names, ", "))
}

func conflict(paths []string) error {
	slices.Sort(paths)
	return &ConflictError{Paths: slices.Compact(paths)}
}

// Revert takes the changes between two snapshots out of the current files, by a three-way merge. It undoes everything
// in their patch or nothing, and returns a *ConflictError if later changes are in the way. What the patch omits stays
// as it is, as does every file that is ignored or left out now. Reverting again changes nothing.
func (r *Repo) Revert(ctx context.Context, from, to string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.git.require(ctx, OldestGitForUndo); err != nil {
		return err
	}
	if err := r.rollBack(ctx); err != nil {
		return err
	}
	undone, err := r.compare(ctx, from, to)
	if err != nil || len(undone.changes) == 0 {
		return err
	}
	now, err := r.snapshot(ctx)
	if err != nil {
		return err
	}
	merged, conflicts, err := r.merge(ctx, undone, now)
	if err != nil {
		return err
	}
	edits, err := r.changes(ctx, now.tree, merged)
	if err != nil {
		return err
	}
	if conflicts = append(conflicts, blocked(now.leftOut, undone.changes, edits)...); len(conflicts) > 0 {
		return conflict(conflicts)
	}
	return r.apply(ctx, edits)
}

// merge returns the tree that the current files have once a comparison's changes are undone.
func (r *Repo) merge(ctx context.Context, undone comparison, now snapshot) (tree string, conflicts []string, err error) {
	commits, err := r.write(ctx, func(im *importer) {
		base := undone.commit(im, undone.to, "")
		im.commit("", now.tree, base)
		undone.commit(im, undone.from, base)
	})
	if err != nil {
		return "", nil, err
	}
	ours, theirs := commits[1], commits[2]
	out, err := r.git.text(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	result := fields(out)
	if err != nil && (!saidNo(err) || len(result) < 2) {
		return "", nil, err
	}
	if len(result) == 0 {
		return "", nil, errors.New("git merge-tree gave no tree")
	}
	for _, path := range result[1:] {
		// Where a file meets a folder, git names the file after its side.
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
		for folder := range lineage(path) {
			if written[folder] {
				paths = append(paths, folder)
			}
		}
	}
	return paths
}
