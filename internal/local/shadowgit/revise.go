package shadowgit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/errand/errand/internal/local/shadowgit/gitpatch"
)

// ErrCannotRevise means that only a whole patch can show a change.
var ErrCannotRevise = errors.New("the patch cannot be revised")

// Outline is what Revise has to know of an earlier patch. It is stored, so a JSON name never changes.
type Outline struct {
	Span
	// Renames has each renamed file's old path, under its new one.
	Renames map[string]string `json:"renames,omitempty"`
	Omitted []Omission        `json:"omitted,omitempty"`
}

// Revision is the result of Revise.
type Revision struct {
	// Outline is that of the whole new patch.
	Outline Outline
	// Dropped are paths that the earlier patch may have had, and the new one does not.
	Dropped []string
}

// Revise is Patch for a span that has grown: it writes only the files whose changes differ from those in the earlier patch, and
// reads no others. The earlier patch's other files complete it. With an outline of an empty span it writes the whole patch.
//
// Files are recognized as renamed only among those that it writes.
func (r *Repo) Revise(ctx context.Context, earlier Outline, to string, w io.Writer) (Revision, error) {
	if to == earlier.To {
		return Revision{Outline: earlier}, nil
	}
	c, err := r.compare(ctx, earlier.From, to)
	if err != nil {
		return Revision{}, err
	}
	var paths map[string]bool
	if earlier.From != earlier.To {
		if paths, err = r.narrow(ctx, &c, earlier); err != nil {
			return Revision{}, err
		}
	}
	compared, err := r.writePatch(ctx, &c, w)
	if err != nil {
		return Revision{}, err
	}
	next := Outline{Span: Span{From: earlier.From, To: to}}
	if next.Renames, err = r.renames(ctx, &c, compared); err != nil {
		return Revision{}, err
	}
	for path, old := range earlier.Renames {
		if !paths[path] {
			next.Renames[path] = old
		}
	}
	for _, o := range earlier.Omitted {
		if o.Reason == Secrets && !paths[o.Path] {
			c.omitted = append(c.omitted, o)
		}
	}
	for _, written := range c.changes {
		delete(paths, written.Path)
	}
	next.Omitted = slices.SortedFunc(slices.Values(c.omitted), func(a, b Omission) int { return cmp.Compare(a.Path, b.Path) })
	return Revision{Outline: next, Dropped: slices.Sorted(maps.Keys(paths))}, nil
}

// narrow leaves in a comparison only the changes that may differ from those in an earlier patch. It returns all the paths for which that is so.
func (r *Repo) narrow(ctx context.Context, c *comparison, earlier Outline) (paths map[string]bool, err error) {
	since, err := r.read(ctx, earlier.To)
	if err != nil {
		return nil, err
	}
	touched, err := r.changes(ctx, earlier.To, c.ends[1].ref)
	if err != nil {
		return nil, err
	}
	paths = map[string]bool{}
	for _, changed := range touched {
		paths[changed.Path] = true
	}
	// A file that is in neither of the later snapshots counts as deleted only if it is not left out.
	for _, path := range c.hidden {
		if !since[0].omits(path) && !c.ends[0].omits(path) {
			paths[path] = true
		}
	}
	for _, changed := range c.changes {
		if changed.New.absent() && since[0].omits(changed.Path) {
			paths[changed.Path] = true
		}
	}
	replaced := gitpatch.ReplacedSymlinks(c.files())
	for path, old := range earlier.Renames {
		if paths[path] || paths[old] || replaced[old] {
			paths[path], paths[old] = true, true
		}
	}
	for path := range paths {
		// A partial patch might rename the symlink. The test for RuneError also finds invalid bytes, which JSON cannot carry.
		if replaced[path] || strings.ContainsRune(path, utf8.RuneError) {
			return nil, ErrCannotRevise
		}
	}
	var kept []change
	for _, changed := range c.changes {
		if paths[changed.Path] {
			kept = append(kept, changed)
		} else {
			c.unwanted = append(c.unwanted, changed.Path)
		}
	}
	c.changes = kept
	return paths, nil
}

// renames returns the renames in the patch that writePatch made.
func (r *Repo) renames(ctx context.Context, c *comparison, compared []string) (map[string]string, error) {
	renames := map[string]string{}
	adds := slices.ContainsFunc(c.changes, func(changed change) bool { return changed.Old.absent() })
	deletes := slices.ContainsFunc(c.changes, func(changed change) bool { return changed.New.absent() })
	if !adds || !deletes || len(gitpatch.ReplacedSymlinks(c.files())) > 0 {
		return renames, nil
	}
	listed, err := r.git.list(ctx, append([]string{"diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-status"}, compared...)...)
	for i := 0; i+2 < len(listed); i += 3 { // a status, the old path and the new one
		renames[listed[i+2]] = listed[i+1]
	}
	return renames, err
}
