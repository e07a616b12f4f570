package diffstore

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
)

// WritePatch writes the exact bytes of a diff's files, d.Size in all, for `git apply`. It buffers a few MiB, and
// holds no database connection while it writes. If it fails, as it does when the diff is deleted meanwhile, the output
// may look like a complete patch, so the caller must abort the response.
func (s *Store) WritePatch(ctx context.Context, w io.Writer, d *Diff) error {
	var written int64
	step := batchRows
	if d.BaseID != "" {
		step = revisionBatchRows
	}
	for after := 0; after < d.FileCount; after += step {
		files, err := db.All[FileDiff](ctx, selectFilesOf(s.db, d).Column("patch_id", "size").
			Where("diff_id = ? AND position > ? AND position <= ?", d.ID, after, after+step).
			Where("?", visible(d)).Order("position"))
		if err != nil {
			return err
		}
		for _, batch := range batches(files, readBytes, func(f *FileDiff) int64 { return rowBytes(f.Size) }) {
			err := s.eachPatch(ctx, batch, func(f *FileDiff) int64 { return f.Size }, w, func(f *FileDiff) { written += f.Size })
			if err != nil {
				return err
			}
		}
	}
	if written != d.Size {
		return errVanished
	}
	return nil
}

// eachPatch writes the first size(f) bytes of each file's patch to w, and then calls done.
// It takes one statement, which has ended before the first write.
func (s *Store) eachPatch(ctx context.Context, files []*FileDiff, size func(*FileDiff) int64, w io.Writer, done func(*FileDiff)) error {
	if len(files) == 0 {
		return nil
	}
	ids, sizes := make([]int64, len(files)), make([]int64, len(files))
	for i, f := range files {
		ids[i], sizes[i] = f.PatchID, size(f)
	}
	var patches []filePatch
	err := s.db.NewRaw(`
		SELECT patch.* FROM unnest(?::bigint[], ?::integer[]) WITH ORDINALITY AS wanted (id, size, n),
			LATERAL (SELECT substring(content FOR wanted.size) AS content, blob_id FROM file_patches WHERE id = wanted.id OFFSET 0) AS patch
		ORDER BY wanted.n`, pgdialect.Array(ids), pgdialect.Array(sizes)).Scan(ctx, &patches)
	if err != nil {
		return err
	}
	if len(patches) != len(files) {
		return errVanished
	}
	for i, patch := range patches {
		if patch.BlobID == "" {
			_, err = w.Write(patch.Content)
		} else {
			err = s.copyFromBlob(ctx, w, patch.BlobID, sizes[i])
		}
		if err != nil {
			return err
		}
		done(files[i])
	}
	return nil
}

func (s *Store) copyFromBlob(ctx context.Context, w io.Writer, blobID id.ID, size int64) error {
	content, err := s.blobs.Store.Get(ctx, blobID)
	if errors.Is(err, fs.ErrNotExist) {
		// If the row still exists, the blob has been lost, and the operator must hear of it.
		if used, checkErr := s.db.NewSelect().Model((*filePatch)(nil)).Where("blob_id = ?", blobID).Exists(ctx); !used && checkErr == nil {
			return errVanished
		}
	}
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.CopyN(w, content, size)
	return err
}
