package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/errand/errand/internal/server/infra/blob"
)

const (
	fixFolder       = "give every serve and worker the same --files-dir, which their user can write to"
	fixMissingFiles = "point every serve and worker at the store that has them, or restore it from a backup"
)

func (e *checker) checkFiles(ctx context.Context) {
	switch {
	case e.FilesDir != "" && e.FilesURL != "":
		e.report("files", Failure, "both a folder and a bucket are set", "give only one of --files-dir and --files-url")
	case e.FilesURL != "":
		e.checkBucket(ctx)
	case e.FilesDir != "":
		e.checkFolder(ctx)
	}
}

func (e *checker) checkBucket(ctx context.Context) {
	store, err := blob.OpenS3(ctx, e.FilesURL, slog.New(slog.DiscardHandler))
	if err == nil {
		err = store.Check(ctx) // OpenS3 succeeds even if the store is unreachable.
	}
	if !e.failed("files", err, "start the store, or correct --files-url") {
		e.checkSample(ctx, store)
	}
}

func (e *checker) checkFolder(ctx context.Context) {
	place := nearestExisting(e.FilesDir)
	switch err := blob.ProbeFolder(place); {
	case err != nil:
		e.report("files", Failure, fmt.Sprintf("cannot write to %s (%v)", e.FilesDir, errors.Unwrap(err)), fixFolder)
	case place != e.FilesDir && len(e.sampleBlobIDs) > 0:
		e.report("files", Failure, e.FilesDir+" does not exist, and the database refers to files", fixMissingFiles)
	case place != e.FilesDir:
		e.ok("files", "%s does not exist yet, and can be made", e.FilesDir)
	default:
		if store, err := blob.Open(e.FilesDir); !e.failed("files", err, fixFolder) {
			e.checkSample(ctx, store)
		}
	}
}

func (e *checker) checkSample(ctx context.Context, store *blob.Store) {
	missing := 0
	for _, blobID := range e.sampleBlobIDs {
		content, err := store.Get(ctx, blobID)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			missing++
		case e.failed("files", err, "let the servers' user read it"):
			return
		default:
			_ = content.Close()
		}
	}
	switch {
	case missing > 0:
		e.report("files", Failure, fmt.Sprintf("%s lacks %d of the newest %d", store, missing, len(e.sampleBlobIDs)), fixMissingFiles)
	case len(e.sampleBlobIDs) > 0:
		e.ok("files", "%s is writable, and has the newest %d", store, len(e.sampleBlobIDs))
	default:
		e.ok("files", "%s is writable", store)
	}
}
