package task

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/gabriel-vasile/mimetype"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/blob"
)

const (
	maxFileSize = 1 << 30
	sniffSize   = 3072
	// MaxUploadTime is how long a request with files may take. A blob that nothing refers to is discarded only after that.
	MaxUploadTime = blob.MaxWait
)

// Upload is a file that has reached the store, and that nothing refers to yet.
type Upload struct {
	blob     engine.Blob
	reserved blob.Reservation
}

// Receive streams a file into the store, outside any transaction. Pass the upload to the call
// that it came with, and then to Release. After a crash in between, a job discards it.
func (s *Service) Receive(ctx context.Context, name string, content io.Reader) (Upload, error) {
	caller, err := auth.From(ctx)
	if err == nil && !caller.IsBot() {
		_, err = auth.Person(ctx, auth.Member)
	}
	if err != nil {
		return Upload{}, err
	}
	u := Upload{blob: engine.Blob{ID: id.New(id.Blob), Name: name}}
	if u.reserved, err = s.blobs.Reserve(ctx, u.blob.ID); err != nil {
		return Upload{}, err
	}
	if err := s.writeBlob(ctx, &u, content); err != nil {
		s.blobs.Abandon(ctx, u.blob.ID)
		return Upload{}, fault.First(u.reserved.Check(s.db.Now()), err) // the job that discards it may have caused the failure
	}
	return u, nil
}

// writeBlob writes an upload's blob, and measures it on the way.
func (s *Service) writeBlob(ctx context.Context, u *Upload, content io.Reader) error {
	buffered, hash := bufio.NewReaderSize(&sizeGuard{r: content, left: maxFileSize}, 64<<10), sha256.New()
	start, err := buffered.Peek(sniffSize)
	if err != nil && err != io.EOF { //nolint:errorlint // a reader's end is never wrapped
		return err
	}
	u.blob.DetectedType = mimetype.Detect(start).String()
	u.blob.Size, err = s.blobs.Store.Put(ctx, u.blob.ID, io.TeeReader(buffered, hash))
	u.blob.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return err
}

// Release deletes an upload unless a file refers to it. If that fails, the job does it later.
func (s *Service) Release(ctx context.Context, u Upload) { s.blobs.Release(ctx, u.blob.ID) }

// sizeGuard fails a read that goes past the limit on a file.
type sizeGuard struct {
	r    io.Reader
	left int64
}

func (g *sizeGuard) Read(p []byte) (int, error) {
	n, err := g.r.Read(p)
	if g.left -= int64(n); g.left < 0 {
		return 0, fault.Limit("file", "is past the limit of %d GiB; split or compress it", maxFileSize>>30)
	}
	return n, err
}

// blobsOf returns the uploads' blobs for a rule, unless one has waited so long that its job may have discarded it.
func (s *Service) blobsOf(uploads ...Upload) ([]engine.Blob, error) {
	blobs := make([]engine.Blob, len(uploads))
	for i, u := range uploads {
		if err := u.reserved.Check(s.db.Now()); err != nil {
			return nil, err
		}
		blobs[i] = u.blob
	}
	return blobs, nil
}

// Delivery is a file that an agent hands in. FileName, if given, replaces the upload's own name.
type Delivery struct {
	ExecutionID    id.ID
	File           Upload
	FileName       string
	IdempotencyKey string
}

// Deliver adds a file to an execution's results.
func (s *Service) Deliver(ctx context.Context, in Delivery) (*engine.File, error) {
	in.File.blob.Name = cmp.Or(in.FileName, in.File.blob.Name)
	return report(ctx, s, in.ExecutionID, nil, func(c *engine.Change, e *engine.Execution) (*engine.File, error) {
		if err := in.File.reserved.Check(c.Now); err != nil {
			return nil, err
		}
		return c.Deliver(e, in.File.blob, in.IdempotencyKey)
	})
}
