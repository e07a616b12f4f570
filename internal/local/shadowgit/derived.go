package shadowgit

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
)

// derived builds a snapshot of a state that was never on disk: a real snapshot with some files replaced.
type derived struct {
	tree    string
	leftOut leftOut
	perms   perms
	files   map[string]version
}

func derive(s snapshot) *derived {
	return &derived{tree: s.tree, leftOut: maps.Clone(s.leftOut), perms: s.perms.clone(), files: map[string]version{}}
}

// set gives a path a version, with the permissions that it has in the snapshot from.
func (d *derived) set(path string, v version, from snapshot) {
	if d.files[path] = v; !v.absent() {
		d.perms.take(from.perms, v.Mode, path)
	}
}

// storeDerived returns the new snapshot's ref. It gets the project's HEAD that was recorded for the snapshot like, which
// decides which files of secrets count as tracked.
func (r *Repo) storeDerived(ctx context.Context, d *derived, like string) (string, error) {
	ids, err := r.write(ctx, func(im *importer) {
		im.commit(d.leftOut.String()+d.perms.String(), d.tree, "")
		var edits []change
		for _, path := range slices.Sorted(maps.Keys(d.files)) {
			edits = append(edits, change{Path: path, New: d.files[path]})
		}
		for _, c := range removalsFirst(edits) {
			if c.New.absent() {
				im.remove(c.Path)
			} else {
				im.put(c.Path, c.New.Mode, c.New.Blob)
			}
		}
	})
	if err != nil {
		return "", err
	}
	head, err := os.ReadFile(r.headPath(like))
	if _, missing := os.Lstat(r.headPath(ids[0])); err == nil && missing != nil {
		err = os.WriteFile(r.headPath(ids[0]), head, 0o600)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return ids[0], err
}

// storeBlob stores content, and returns its object ID.
func (r *Repo) storeBlob(ctx context.Context, content string) (string, error) {
	out, err := r.git.pipe(ctx, content, "hash-object", "-w", "--no-filters", "--stdin")
	if err != nil {
		return "", err
	}
	return out[:len(out)-1], nil
}
