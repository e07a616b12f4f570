package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/shadowgit"
)

const (
	// maxPatch and maxOmitted are the API's limits.
	maxPatch   = 1 << 30
	maxOmitted = 1000
	// maxInterimPatch bounds the diff of a subtask or a session while its prompt still runs.
	maxInterimPatch = 1 << 20
)

// diff is one diff of a checkpoint, on its way out.
type diff struct {
	client.DiffInput
	size int64
	// earlier is work before FromRef that the patch also holds.
	earlier []shadowgit.Span
}

func (d *diff) serves(span client.DiffSpan) bool { return slices.Contains(d.Of, span) }

// makePatch streams a diff's patch into a file. So memory stays bounded, a repeated upload runs no git,
// and a patch that cannot be made is never taken for a failure of the network.
func (e *execution) makePatch(ctx context.Context, d *diff, to string, limit int64) error {
	if d.earlier != nil {
		spans := append(slices.Clone(d.earlier), shadowgit.Span{From: d.FromRef, To: to})
		joined, err := inShadow(ctx, e.shadows.of(e.Dir), func(ctx context.Context, repo *shadowgit.Repo) (shadowgit.Span, error) {
			return repo.Join(ctx, spans)
		})
		if err != nil {
			return err
		}
		d.FromRef, to = joined.From, joined.To
	}
	if d.FromRef == to {
		return nil
	}
	if err := os.MkdirAll(e.patchDir(), 0o700); err != nil {
		return err
	}
	path := filepath.Join(e.patchDir(), d.FromRef+to)
	omitted, err := inShadow(ctx, e.shadows.of(e.Dir), func(ctx context.Context, repo *shadowgit.Repo) ([]shadowgit.Omission, error) {
		f, err := os.Create(path)
		if err != nil {
			return nil, err
		}
		w := &limitedWriter{Writer: f, room: limit}
		omitted, err := repo.Patch(ctx, d.FromRef, to, w)
		if w.room < 0 {
			err = fmt.Errorf("it is larger than %s", humanize.IBytes(uint64(limit))) //nolint:gosec // A limit is positive.
		}
		return omitted, errors.Join(err, f.Close())
	})
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if d.size = info.Size(); d.size > 0 {
		d.Patch = &client.Upload{Name: "changes.patch", Path: path}
	}
	for _, o := range omitted[:min(len(omitted), maxOmitted)] {
		d.Omitted = append(d.Omitted, client.OmittedPathInput{Path: text.Sanitize(o.Path), Reason: string(o.Reason)})
	}
	return nil
}

// limitedWriter fails once it is given more than it has room for, which room then shows by being negative.
type limitedWriter struct {
	io.Writer
	room int64
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	if w.room -= int64(len(p)); w.room < 0 {
		return 0, io.ErrShortWrite
	}
	return w.Writer.Write(p)
}
