package task

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/gabriel-vasile/mimetype"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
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
	blobID      id.ID
	name        string
	size        int64
	sha256      string
	sniffedType string
	reserved    blob.Reservation
}

// Receive streams a file into the store, outside any transaction. Pass the upload to the call
// that it came with, and then to Release. After a crash in between, a job discards it.
func (s *Service) Receive(ctx context.Context, name string, content io.Reader) (Upload, error) {
	caller, err := auth.From(ctx)
	if err == nil && !caller.IsBot() {
		_, err = auth.Person(ctx, controller)
	}
	if err != nil {
		return Upload{}, err
	}
	u := Upload{blobID: id.New(id.Blob), name: name}
	if u.reserved, err = s.blobs.Reserve(ctx, u.blobID); err != nil {
		return Upload{}, err
	}
	if err := s.store(ctx, &u, content); err != nil {
		s.blobs.Abandon(ctx, u.blobID)
		return Upload{}, fault.First(u.reserved.Check(s.db.Now()), err) // its job may be why
	}
	return u, nil
}

// store writes an upload's blob, and measures it on the way.
func (s *Service) store(ctx context.Context, u *Upload, content io.Reader) error {
	buffered, hash := bufio.NewReaderSize(&sizeGuard{r: content, left: maxFileSize}, 64<<10), sha256.New()
	start, err := buffered.Peek(sniffSize)
	if err != nil && err != io.EOF { //nolint:errorlint // a reader's end is never wrapped
		return err
	}
	u.sniffedType = mimetype.Detect(start).String()
	u.size, err = s.blobs.Store.Put(ctx, u.blobID, io.TeeReader(buffered, hash))
	u.sha256 = hex.EncodeToString(hash.Sum(nil))
	return err
}

// Release deletes an upload unless a file refers to it. If that fails, the job does it later.
func (s *Service) Release(ctx context.Context, u Upload) { s.blobs.Release(ctx, u.blobID) }

func (s *Service) handleDiscardBlob(ctx context.Context, blobID id.ID) error {
	return s.blobs.Discard(ctx, blobID)
}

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
