package blob

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	// partSize is how much of an upload is spooled at a time. S3 requires at least 5 MiB for every part but the last.
	partSize = 8 << 20
	// stallTime is how long the store may be silent in a request, each of which is tried up to maxTries times.
	stallTime = 15 * time.Second
	maxTries  = 3
	// startTime is how long OpenS3 waits to learn whether the settings are right.
	startTime = 5 * time.Second
)

// bucket keeps each blob as an object.
type bucket struct {
	location
	client *minio.Core
}

// OpenS3 returns the store at s3://BUCKET/PREFIX?endpoint=URL&region=REGION&credentials=role, of which only the bucket
// is required. It fails if the store rejects these settings. If the store does not answer, it logs that and succeeds,
// since the store may come up later.
func OpenS3(ctx context.Context, rawURL string, log *slog.Logger) (*Store, error) {
	s, err := newS3(rawURL, stallTime)
	if err != nil {
		return nil, err
	}
	probe := new(spool)
	defer probe.Close()
	if probe.spill() != nil {
		return nil, fmt.Errorf("cannot write to %s, through which uploads pass; set TMPDIR to a folder that this user can write to", os.TempDir())
	}
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	err = s.Check(ctx)
	if f, ok := errors.AsType[*failure](err); ok && f.permanent {
		return nil, errors.New(f.detail)
	}
	if err != nil {
		log.WarnContext(ctx, "starting without the file store; calls that need it fail until it answers", "error", err)
	}
	return s, nil
}

func newS3(rawURL string, stall time.Duration) (*Store, error) {
	l, err := parseLocation(rawURL)
	if err != nil {
		return nil, err
	}
	keys, err := l.credentials()
	if err != nil {
		return nil, err
	}
	client, err := minio.NewCore(l.endpoint.Host, &minio.Options{
		Creds: keys, Secure: l.endpoint.Scheme == "https", Region: l.region, MaxRetries: maxTries, Transport: newTransport(stall),
	})
	if err != nil {
		return nil, badURL("has an endpoint whose host is not valid; write it as endpoint=https://HOST:PORT")
	}
	return &Store{&bucket{l, client}}, nil
}

func (b *bucket) object(key string) string { return path.Join(b.prefix, key) }

// put sends a blob of less than a part in one request. It does not use the library's PutObject, which for an unknown
// size allocates a whole part however small the file is, and does not abort an upload whose context has ended.
func (b *bucket) put(ctx context.Context, key string, content io.Reader) (int64, error) {
	part := new(spool)
	defer part.Close()
	sum, err := nextPart(part, content)
	if err != nil {
		return 0, err
	}
	if part.size == partSize {
		return b.putParts(ctx, b.object(key), part, sum, content)
	}
	_, err = b.client.PutObject(ctx, b.bucket, b.object(key), part.reader(), part.size, "", sum, minio.PutObjectOptions{DisableContentSha256: true})
	return part.size, b.explain(err, "s3:PutObject")
}

// putParts sends the part that is spooled, and then the rest.
func (b *bucket) putParts(ctx context.Context, object string, part *spool, sum string, rest io.Reader) (size int64, err error) {
	uploadID, err := b.client.NewMultipartUpload(ctx, b.bucket, object, minio.PutObjectOptions{})
	if err != nil {
		return 0, b.explain(err, "s3:PutObject")
	}
	var parts []minio.CompletePart
	for part.size > 0 {
		sent, err := b.client.PutObjectPart(ctx, b.bucket, object, uploadID, len(parts)+1, part.reader(), part.size,
			minio.PutObjectPartOptions{Sha256Hex: sum, DisableContentSha256: true})
		if err != nil {
			return 0, b.explain(err, "s3:PutObject")
		}
		parts, size = append(parts, minio.CompletePart{PartNumber: sent.PartNumber, ETag: sent.ETag}), size+part.size
		if part.size < partSize {
			break
		}
		if sum, err = nextPart(part, rest); err != nil {
			return 0, err
		}
	}
	_, err = b.client.CompleteMultipartUpload(ctx, b.bucket, object, uploadID, parts, minio.PutObjectOptions{})
	return size, b.explain(err, "s3:PutObject")
}

// nextPart refills the spool, and returns the digest to sign the part with, in place of the library's chunked signing.
func nextPart(part *spool, content io.Reader) (string, error) {
	part.reset()
	hash := sha256.New()
	_, err := io.Copy(io.MultiWriter(part, hash), io.LimitReader(content, partSize))
	return hex.EncodeToString(hash.Sum(nil)), err
}

// remove deletes an object and its unfinished uploads. It finds those by key, so it also finds one whose id never
// reached this process.
func (b *bucket) remove(ctx context.Context, key string) error {
	object := b.object(key)
	unfinished, err := b.client.ListMultipartUploads(ctx, b.bucket, object, "", "", "", 1000)
	if err != nil && !hasCode(err, minio.NoSuchUpload) {
		return b.explain(err, "s3:ListBucketMultipartUploads")
	}
	for _, upload := range unfinished.Uploads {
		if upload.Key != object {
			continue
		}
		if err := b.client.AbortMultipartUpload(ctx, b.bucket, object, upload.UploadID); err != nil && !hasCode(err, minio.NoSuchUpload) {
			return b.explain(err, "s3:AbortMultipartUpload")
		}
	}
	if err := b.client.RemoveObject(ctx, b.bucket, object, minio.RemoveObjectOptions{}); !hasCode(err, minio.NoSuchKey) {
		return b.explain(err, "s3:DeleteObject")
	}
	return nil
}
