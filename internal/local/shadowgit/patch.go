package shadowgit

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/shadowgit/gitpatch"
)

// Patch writes the difference between two snapshots in the form that git apply accepts, with paths from the
// directory. It returns, by path, what differs but is not in the patch. A file that changed its type has two sections,
// one that deletes it and one that adds it.
func (r *Repo) Patch(ctx context.Context, from, to string, w io.Writer) ([]Omission, error) {
	c, err := r.compare(ctx, from, to)
	if err == nil {
		_, err = r.writePatch(ctx, &c, w)
	}
	return c.omitted, err
}

// writePatch writes a comparison's changes, less the files of secrets. If there are any, it returns what it had git compare.
func (r *Repo) writePatch(ctx context.Context, c *comparison, w io.Writer) (compared []string, err error) {
	if err := r.leaveOutSecrets(ctx, c, c.ends[0].ref); err != nil || len(c.changes) == 0 {
		return nil, err
	}
	if compared = c.asArguments(); compared == nil {
		if compared, err = r.write(ctx, c.commitChanges); err != nil {
			return nil, err
		}
	}
	files := c.files()
	return compared, r.git.run(ctx, nil, gitpatch.QuoteHeaders(w, files), append(gitpatch.Args(files), compared...)...)
}

// maxPathArguments keeps a command line short.
const maxPathArguments = 6

// asArguments returns the arguments with which git compares exactly the changed files, or nil if it needs trees of their own for that.
func (c *comparison) asArguments() []string {
	others := slices.Concat(c.hidden, c.unwanted)
	for _, secret := range c.secrets {
		others = append(others, secret.Path)
	}
	args := []string{c.from, c.to, "--"}
	if len(others) == 0 {
		return args
	}
	if len(c.changes) > maxPathArguments {
		return nil
	}
	for _, changed := range c.changes {
		asFolder := changed.Path + "/" // A path also selects what is below it, in the tree where it is a folder.
		if slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(other, asFolder) }) {
			return nil
		}
		args = append(args, ":(literal)"+changed.Path)
	}
	return args
}

func (c *comparison) files() []gitpatch.File {
	files := make([]gitpatch.File, len(c.changes))
	for i, changed := range c.changes {
		files[i] = gitpatch.File{Path: changed.Path, OldMode: changed.Old.Mode, OldBlob: changed.Old.Blob, NewBlob: changed.New.Blob}
	}
	return files
}

// commitChanges writes two trees that have only the changed files: as they were, and as they are.
func (c *comparison) commitChanges(im *importer) {
	for side := range 2 {
		im.commit("", "", "")
		for _, changed := range c.changes {
			if v := [...]version{changed.Old, changed.New}[side]; !v.absent() {
				im.put(changed.Path, v.Mode, v.Blob)
			}
		}
	}
}
