package shadowgit

import (
	"context"
	"io"

	"github.com/errand/errand/internal/local/shadowgit/gitpatch"
)

// Patch writes the difference between two snapshots in the form that git apply accepts, with paths from the
// directory. It returns, by path, what differs but is not in the patch. A file that changed its type has two sections,
// one that deletes it and one that adds it.
func (r *Repo) Patch(ctx context.Context, from, to string, w io.Writer) ([]Omission, error) {
	c, err := r.compare(ctx, from, to)
	if err == nil {
		err = r.leaveOutSecrets(ctx, &c, from)
	}
	if err != nil || len(c.changes) == 0 {
		return c.omitted, err
	}
	if len(c.hidden)+len(c.secrets) > 0 {
		trimmed, err := r.write(ctx, func(im *importer) {
			c.commit(im, c.from, "")
			c.commit(im, c.to, "")
		})
		if err != nil {
			return nil, err
		}
		from, to = trimmed[0], trimmed[1]
	}
	files := make([]gitpatch.File, len(c.changes))
	for i, changed := range c.changes {
		files[i] = gitpatch.File{Path: changed.Path, OldMode: changed.Old.Mode}
	}
	return c.omitted, r.git.run(ctx, nil, gitpatch.QuoteHeaders(w, files), append(gitpatch.Args(files), from, to)...)
}
