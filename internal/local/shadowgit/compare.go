package shadowgit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ErrUnknownSnapshot means that a ref is not in this shadow repository.
var ErrUnknownSnapshot = errors.New("no such snapshot on this runner")

// snapshot is a stored state of the directory: a commit without parents.
type snapshot struct {
	ref, tree string
	leftOut   leftOut
	perms     perms
}

func (s snapshot) omits(path string) bool {
	_, ok := s.leftOut.covering(path)
	return ok
}

func (r *Repo) read(ctx context.Context, refs ...string) ([]snapshot, error) {
	if err := checkRefs(refs...); err != nil {
		return nil, err
	}
	out, err := r.git.pipe(ctx, strings.Join(refs, "\n")+"\n", "cat-file", "--batch=%(objecttype) %(objectsize)")
	if err != nil {
		return nil, err
	}
	snapshots := make([]snapshot, len(refs))
	for i, ref := range refs {
		header, rest, _ := strings.Cut(out, "\n")
		var size int
		if _, err := fmt.Sscanf(header, "commit %d", &size); err != nil || size >= len(rest) {
			return nil, fmt.Errorf("%w: %s", ErrUnknownSnapshot, ref)
		}
		head, message, _ := strings.Cut(rest[:size], "\n\n")
		tree, _, _ := strings.Cut(strings.TrimPrefix(head, "tree "), "\n")
		perms, message, permsErr := parsePerms(message)
		left, err := parseLeftOut(message)
		if err := errors.Join(permsErr, err); err != nil {
			return nil, fmt.Errorf("read snapshot %s: %w", ref, err)
		}
		snapshots[i], out = snapshot{ref, tree, left, perms}, rest[size+1:]
	}
	return snapshots, nil
}

// change is a file that differs between two trees.
type change struct {
	Path     string
	Old, New version
}

type version struct {
	Mode, Blob string
}

func (v version) absent() bool { return v.Mode == modeAbsent }

func (r *Repo) changes(ctx context.Context, from, to string) ([]change, error) {
	return changesIn(ctx, r.git, from, to)
}

func changesIn(ctx context.Context, g git, args ...string) ([]change, error) {
	out, err := g.text(ctx, append([]string{"diff-tree", "-r", "-z", "--no-renames"}, args...)...)
	if err != nil {
		return nil, err
	}
	var changes []change
	for pair := range slices.Chunk(fields(out), 2) {
		f := strings.Fields(strings.TrimPrefix(pair[0], ":")) // two modes, two objects and a status
		if len(pair) != 2 || len(f) != 5 {
			return nil, fmt.Errorf("cannot read git diff-tree's %q", pair[0])
		}
		c := change{Path: pair[1], Old: version{Mode: f[0], Blob: f[2]}, New: version{Mode: f[1], Blob: f[3]}}
		changes = append(changes, c)
	}
	return changes, nil
}

// comparison is the difference between two snapshots, in the files that neither left out.
type comparison struct {
	from, to string // trees
	changes  []change
	hidden   []string // files that one snapshot holds and the other left out
	secrets  []change // the untracked files of secrets, which leaveOutSecrets moves here from changes
	omitted  []Omission
	ends     []snapshot // the two snapshots
	unwanted []string   // the changed files that a revision does not need
}

func (r *Repo) compare(ctx context.Context, from, to string) (comparison, error) {
	pair, err := r.read(ctx, from, to)
	if err != nil {
		return comparison{}, err
	}
	all, err := r.changes(ctx, from, to)
	if err != nil {
		return comparison{}, err
	}
	c := comparison{from: pair[0].tree, to: pair[1].tree, ends: pair}
	reasons := map[string]Reason{}
	either := leftOut{}
	for i, s := range pair {
		maps.Copy(either, s.leftOut)
		for path, g := range s.leftOut {
			if g.reason != Ignored && g != pair[1-i].leftOut[path] {
				reasons[path] = g.reason
			}
		}
	}
	for _, ch := range all {
		if path, ok := either.covering(ch.Path); ok {
			c.hidden, reasons[path] = append(c.hidden, ch.Path), either[path].reason
		} else {
			c.changes = append(c.changes, ch)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(reasons)) {
		c.omitted = append(c.omitted, Omission{path, reasons[path]})
	}
	return c, nil
}

// commit writes one of the two trees without the hidden files and the files of secrets, which would otherwise look added or
// deleted.
func (c comparison) commit(im *importer, tree, parent string) string {
	mark := im.commit("", tree, parent)
	for _, path := range c.hidden {
		im.remove(path)
	}
	for _, s := range c.secrets {
		// In the other tree, the name may be a folder's.
		if (tree == c.from && !s.Old.absent()) || (tree == c.to && !s.New.absent()) {
			im.remove(s.Path)
		}
	}
	return mark
}
