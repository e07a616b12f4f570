package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/errand/errand/internal/server/infra/blob"
)

// openFiles returns the file store, or nil if none is set.
func (c Config) openFiles(ctx context.Context) (*blob.Store, error) {
	switch {
	case c.FilesDir != "" && c.FilesURL != "":
		return nil, errors.New("files have both a folder and a bucket; give only one of --files-dir and --files-url")
	case c.FilesURL != "":
		return blob.OpenS3(ctx, c.FilesURL, cmp.Or(c.Log, slog.Default()))
	case c.FilesDir != "":
		return blob.Open(c.FilesDir)
	}
	return nil, nil
}
