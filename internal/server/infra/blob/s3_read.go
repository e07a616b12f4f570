package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/minio/minio-go/v7"
)

func (b *bucket) get(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	r := &objectReader{ctx: ctx, bucket: b, object: b.object(key)}
	if err := r.open(); err != nil {
		return nil, err
	}
	return r, nil
}

func (b *bucket) fetch(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	remote, err := b.get(ctx, key)
	if err != nil {
		return nil, err
	}
	defer remote.Close()
	local := new(spool)
	if _, err := io.Copy(local, remote); err != nil {
		_ = local.Close()
		return nil, err
	}
	return struct {
		io.ReadSeeker
		io.Closer
	}{local.reader(), local}, nil
}

// objectReader streams an object. It makes a new request from its offset after a seek, and after the store has closed
// the connection, as it does on a slow reader.
type objectReader struct {
	ctx            context.Context
	bucket         *bucket
	object         string
	size, position int64

	// body is the open response, or nil. It began at the offset bodyStart and has been read up to bodyAt.
	body              io.ReadCloser
	bodyStart, bodyAt int64
}

func (r *objectReader) open() error {
	_ = r.Close()
	var options minio.GetObjectOptions
	if r.position > 0 {
		options.Set("Range", fmt.Sprintf("bytes=%d-", r.position))
	}
	body, info, _, err := r.bucket.client.GetObject(r.ctx, r.bucket.bucket, r.object, options)
	switch {
	case hasCode(err, minio.NoSuchKey):
		return fmt.Errorf("%s in %s: %w", r.object, r.bucket, fs.ErrNotExist)
	case err != nil:
		return r.bucket.explain(err, "s3:GetObject and s3:ListBucket")
	}
	r.body, r.bodyStart, r.bodyAt = body, r.position, r.position
	if r.position == 0 {
		r.size = info.Size
	}
	if info.Size < 0 || info.Size != r.size-r.position {
		_ = r.Close()
		return &failure{public: refused, permanent: true,
			detail: fmt.Sprintf("the file store %s did not send the range that was asked for; check its endpoint, and any proxy before it", r.bucket)}
	}
	return nil
}

func (r *objectReader) Read(p []byte) (int, error) {
	for r.position < r.size {
		if r.body == nil || r.bodyAt != r.position {
			if err := r.open(); err != nil {
				return 0, err
			}
		}
		n, err := r.body.Read(p)
		r.position += int64(n)
		r.bodyAt = r.position
		if err != nil {
			_ = r.Close()
		}
		switch {
		case n > 0 || err == nil:
			return n, nil
		case r.bodyAt == r.bodyStart: // Retry only if the last request made progress.
			return 0, r.bucket.explain(err, "s3:GetObject")
		}
	}
	return 0, io.EOF
}

func (r *objectReader) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += r.position
	case io.SeekEnd:
		offset += r.size
	}
	if offset < 0 {
		return 0, errors.New("seek before the start of a blob")
	}
	r.position = offset
	return offset, nil
}

func (r *objectReader) Close() error {
	body := r.body
	if r.body = nil; body == nil {
		return nil
	}
	return body.Close()
}
