package diffstore

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/blob"
)

// maxRowSize is the largest patch that PostgreSQL holds. A larger one is a blob.
const maxRowSize = 256 << 10

type digest = [sha256.Size]byte

// Prepared is a patch that is ready for Add. It is for one goroutine and one session.
type Prepared struct {
	sessionID id.ID
	content   io.ReadSeeker
	files     []*preparedFile // by path
	large     []*preparedFile // those with a blobID
	reserved  blob.Reservation
}

type preparedFile struct {
	FileDiff
	start  int64
	sha256 digest
	blobID id.ID // the blob to store it in, if it is large and new to the session
	copied bool
}

// Prepare does the slow part of adding a patch, outside any transaction: it splits what
// `git diff --binary` printed, and copies the large files that the session does not have yet.
// Errors about the content name the given field.
//
// Keep content open until Add has returned, and then call Release. After a crash in between, a job cleans up.
func (s *Store) Prepare(ctx context.Context, sessionID id.ID, field string, content io.ReadSeeker) (*Prepared, error) {
	p := &Prepared{sessionID: sessionID, content: content}
	if err := p.scan(ctx, field); err != nil {
		return nil, err
	}
	if err := s.copyLarge(ctx, p); err != nil {
		s.blobs.Abandon(ctx, blobIDs(p.large)...)
		return nil, err
	}
	return p, nil
}

// Release deletes the blobs that Prepare wrote, unless a diff now uses them. If that fails, a job does it later. Call
// it after the transaction has committed or rolled back. The patch may be nil.
func (s *Store) Release(ctx context.Context, p *Prepared) {
	if p != nil && len(p.large) > 0 {
		s.blobs.Release(ctx, blobIDs(p.large)...)
	}
}

// scan reads the content twice: to find the files, and to measure each.
func (p *Prepared) scan(ctx context.Context, field string) error {
	if _, err := p.content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	parts, err := split(field, interruptible{ctx, p.content})
	if err != nil {
		return err
	}
	if _, err := p.content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	files := make(map[*part]*preparedFile, len(parts))
	r, buffer := bufio.NewReader(interruptible{ctx, p.content}), make([]byte, maxInlineFile)
	for _, part := range slices.SortedFunc(slices.Values(parts), func(a, b *part) int { return cmp.Compare(a.start, b.start) }) {
		if files[part], err = measure(part, r, buffer); err != nil {
			return err
		}
	}
	for i, part := range parts {
		f := files[part]
		f.Position, p.files = int64(i+1), append(p.files, f)
		if f.Size > maxRowSize {
			f.blobID, p.large = id.New(id.Blob), append(p.large, f)
		}
	}
	return nil
}

// measure reads one file's part from r, and computes the metadata that readers need, so that they do not have to read
// its bytes.
func measure(p *part, r io.Reader, buffer []byte) (*preparedFile, error) {
	f := &preparedFile{start: p.start, FileDiff: FileDiff{
		Path: text.Sanitize(p.path), OldPath: text.OrNil(text.Sanitize(p.oldPath)), Change: p.change,
		Additions: p.additions, Deletions: p.deletions, IsBinary: p.binary,
		Size: p.end - p.start, HeadSize: int(min(p.textEnd-p.start, maxInlineFile)),
	}}
	head, hash := buffer[:f.HeadSize], sha256.New()
	if _, err := io.ReadFull(r, head); err != nil {
		return nil, err
	}
	shown, cut := inline(head, p.textFollows || p.textEnd-p.start > maxInlineFile)
	f.InlineSize, f.Truncated = max(len(shown), len(head)), cut

	hash.Write(head)
	if _, err := io.CopyN(hash, r, f.Size-int64(f.HeadSize)); err != nil {
		return nil, err
	}
	hash.Sum(f.sha256[:0])
	return f, nil
}

// copyLarge copies large files to blobs. It reserves a blob for every large file, even one that the session already
// has: the session's copy may be deleted before Add, which must then make a new one.
func (s *Store) copyLarge(ctx context.Context, p *Prepared) (err error) {
	if len(p.large) == 0 {
		return nil
	}
	if p.reserved, err = s.blobs.Reserve(ctx, blobIDs(p.large)...); err != nil {
		return err
	}
	missing, err := findPatches(ctx, s.db, p.sessionID, p.large)
	if err != nil {
		return err
	}
	for _, f := range missing {
		if err := s.copyToBlob(ctx, p, f); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) copyToBlob(ctx context.Context, p *Prepared, f *preparedFile) error {
	if f.copied {
		return nil
	}
	if _, err := p.content.Seek(f.start, io.SeekStart); err != nil {
		return err
	}
	_, err := s.blobs.Store.Put(ctx, f.blobID, io.LimitReader(p.content, f.Size))
	f.copied = err == nil
	return err
}

func (p *Prepared) read(f *preparedFile) ([]byte, error) {
	if _, err := p.content.Seek(f.start, io.SeekStart); err != nil {
		return nil, err
	}
	content := make([]byte, f.Size)
	_, err := io.ReadFull(p.content, content)
	return content, err
}

func blobIDs(files []*preparedFile) (ids []id.ID) {
	for _, f := range files {
		if f.blobID != "" {
			ids = append(ids, f.blobID)
		}
	}
	return ids
}

// interruptible is a reader that fails once its context has ended.
type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.r.Read(p)
}
