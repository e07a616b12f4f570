package shadowgit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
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

// Revert takes the changes between two snapshots out of the current files, by a three-way merge, and then those of any
// earlier spans, which are given oldest first. It undoes everything in their patches or nothing, and returns
// a *ConflictError if later changes are in the way. What a patch omits stays as it is, as does every file that is
// ignored or left out now. Reverting one span again changes nothing.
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

// Conflicts returns the files that would be in the way of reverting some spans, if the directory were at a snapshot.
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

// planRevert returns the edits that take some comparisons out of a snapshot, and the files that are in the way.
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

// earlierPerms returns the permissions that an undo puts back: those of the changed files, unless somebody has set others
// since, and those of their folders, under names with a final slash.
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
			for folder := range lineage(path.Dir(file.Path)) {
				earlier[folder+"/"] = before.of(modeFolder, folder)
			}
		}
	}
	return earlier
}

// merge returns what becomes of a tree once a comparison's changes are undone.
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
