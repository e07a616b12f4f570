// Package blob stores the bytes of files, in a folder or in an S3 bucket.
//
// Both use the same layout, so a plain copy moves an installation from one to the other. When the store fails, the
// error has the code UNAVAILABLE and names the store. No error includes a secret.
package blob

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

// cleanUpTime limits the cleanup that continues after its caller's context has ended.
const cleanUpTime = 10 * time.Second

// backend is a folder or a bucket. A key is a relative path with slashes.
type backend interface {
	fmt.Stringer
	// put returns errors from content unchanged. If it fails, call remove to delete what it left.
	put(ctx context.Context, key string, content io.Reader) (size int64, err error)
	get(ctx context.Context, key string) (io.ReadSeekCloser, error)
	fetch(ctx context.Context, key string) (io.ReadSeekCloser, error)
	remove(ctx context.Context, key string) error
}

// Store holds blobs, each written once under a new id.
type Store struct {
	backend backend
}

// String returns the store's location, without any secret.
func (s *Store) String() string { return s.backend.String() }

// KeyOf returns a blob's path in its store. It spreads blobs over subfolders by the random end of their ids.
func KeyOf(blobID id.ID) string {
	return string(blobID[len(blobID)-2:] + "/" + blobID)
}

// Put streams content into a blob and returns its size. On success the blob is complete and durable. On failure nothing
// is left of it, unless the store is unreachable, in which case Delete removes the remains later. An error from content
// is returned unchanged.
func (s *Store) Put(ctx context.Context, blobID id.ID, content io.Reader) (int64, error) {
	size, err := s.backend.put(ctx, KeyOf(blobID), interruptible{ctx, content})
	if err != nil {
		ctx, cancel := cleanUpContext(ctx)
		defer cancel()
		_ = s.Delete(ctx, blobID)
		return 0, err
	}
	return size, nil
}

// Get opens a blob, to be read by one goroutine until ctx ends. A missing blob gives fs.ErrNotExist.
func (s *Store) Get(ctx context.Context, blobID id.ID) (io.ReadSeekCloser, error) {
	return s.backend.get(ctx, KeyOf(blobID))
}

// Fetch is like Get, but downloads the blob first, so that no read waits for the network. Use it when seeking often or
// holding a lock.
func (s *Store) Fetch(ctx context.Context, blobID id.ID) (io.ReadSeekCloser, error) {
	return s.backend.fetch(ctx, KeyOf(blobID))
}

// Delete removes a blob, or what a crash left of it. A missing blob is not an error.
func (s *Store) Delete(ctx context.Context, blobID id.ID) error {
	return s.backend.remove(ctx, KeyOf(blobID))
}

func cleanUpContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
}

// failure is an error of the store itself. It does not wrap its cause, which could be mistaken for a database error.
type failure struct {
	// public is for the caller, and detail for the operator.
	public, detail string
	// permanent means that a setting is wrong, so that retrying will not help.
	permanent bool
}

func (f *failure) Error() string { return f.detail }
func (f *failure) Unwrap() error { return fault.New(fault.CodeUnavailable, "", "%s", f.public) }

// interruptible is a reader that fails once its context has ended.
type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if i.ctx.Err() != nil {
		return 0, fault.New(fault.CodeUnavailable, "", "the upload was cut off or took too long, and nothing was kept; send it again")
	}
	return i.r.Read(p)
}
