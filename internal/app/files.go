package app

import (
	"context"

	"github.com/errand/errand/internal/blob"
)

// openFiles returns the file store, or nil if none is set.
func (c Config) openFiles(context.Context) (*blob.Store, error) {
	if c.FilesDir == "" {
		return nil, nil
	}
	return blob.Open(c.FilesDir)
}
