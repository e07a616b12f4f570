package runner

import (
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/shadowgit"
)

// The runner keeps an outline of the session's diff that the server last took, and sends the next as a revision of it.
// The outline is only a cache. If it is missing, or the server refuses the revision, the whole diff is sent.

func (s *diffSender) outlineFile() string {
	return filepath.Join(string(s.runner.folder.session(s.claim.SessionID)), "diff.json")
}

// writePatch writes a diff's patch, which for the session's is a revision where it can be.
func (s *diffSender) writePatch(ctx context.Context, repo *shadowgit.Repo, d *diff, to string, w io.Writer) ([]shadowgit.Omission, error) {
	if !d.isOf(client.DiffSpanSession) {
		return repo.Patch(ctx, d.FromRef, to, w)
	}
	var sent shadowgit.Outline
	if len(d.Of) == 1 && statefile.Read(s.outlineFile(), &sent) == nil && sent.From == d.FromRef {
		revision, err := repo.Revise(ctx, sent, to, w)
		if !errors.Is(err, shadowgit.ErrCannotRevise) && !errors.Is(err, shadowgit.ErrUnknownSnapshot) { // Both come before it writes.
			d.outline, d.Revises = &revision.Outline, &client.DiffRevisionInput{ToRef: sent.To, DroppedPaths: append([]string{}, revision.Dropped...)}
			return revision.Outline.Omitted, err
		}
	}
	whole, err := repo.Revise(ctx, *emptyOutline(d.FromRef), to, w)
	d.outline = &whole.Outline
	return whole.Outline.Omitted, err
}

// saveOutline is for the diffs that the server has taken.
func (s *diffSender) saveOutline(diffs []*diff) {
	for _, d := range diffs {
		if d.outline != nil {
			_ = statefile.Write(s.outlineFile(), d.outline)
		}
	}
}

// emptyOutline is that of a diff which starts and ends at one snapshot.
func emptyOutline(ref string) *shadowgit.Outline {
	return &shadowgit.Outline{Span: shadowgit.Span{From: ref, To: ref}}
}
