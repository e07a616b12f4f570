package task

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"time"

	"github.com/gabriel-vasile/mimetype"
	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/job"
)

const (
	maxFileSize = 1 << 30
	sniffSize   = 3072
	// MaxUploadTime is how long a request with files may take. A blob that nothing refers to is discarded only after that.
	MaxUploadTime = 12 * time.Hour
)

// Upload is a file that has reached the store, and that nothing refers to yet.
type Upload struct {
	blobID      id.ID
	name        string
	size        int64
	sha256      string
	sniffedType string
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
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		return s.jobs.Set(ctx, tx, job.Job{Kind: discardBlobJob, Subject: u.blobID, DueAt: tx.Now.Add(2 * MaxUploadTime)})
	})
	if err != nil {
		return Upload{}, err
	}

	buffered, hash := bufio.NewReaderSize(&sizeGuard{r: content, left: maxFileSize}, 64<<10), sha256.New()
	start, err := buffered.Peek(sniffSize)
	if err != nil && err != io.EOF { //nolint:errorlint // a reader's end is never wrapped
		return Upload{}, err
	}
	u.sniffedType = mimetype.Detect(start).String()
	if u.size, err = s.blobs.Put(u.blobID, io.TeeReader(buffered, hash)); err != nil {
		return Upload{}, err
	}
	u.sha256 = hex.EncodeToString(hash.Sum(nil))
	return u, nil
}

// Release deletes an upload unless a file refers to it. If that fails, the job does it later.
func (s *Service) Release(ctx context.Context, u Upload) {
	_ = s.db.Transact(ctx, func(tx *db.Tx) error {
		// This waits for a call that is still committing the file, as one whose connection broke may be.
		if err := s.jobs.Cancel(ctx, tx, job.Job{Kind: discardBlobJob, Subject: u.blobID}); err != nil {
			return err
		}
		return s.discardUnused(ctx, tx, u.blobID)
	})
}

func (s *Service) handleDiscardBlob(ctx context.Context, blobID id.ID) error {
	return s.discardUnused(ctx, s.db, blobID)
}

func (s *Service) discardUnused(ctx context.Context, conn bun.IDB, blobID id.ID) error {
	used, err := conn.NewSelect().Model((*File)(nil)).Where("blob_id = ?", blobID).Exists(ctx)
	if used || err != nil {
		return err
	}
	return s.blobs.Delete(blobID)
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
