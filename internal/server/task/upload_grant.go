package task

import (
	"context"
	"crypto/rand"
	"io"
	"net/url"
	"strconv"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
)

// uploadGrantLife is how long the holder of an upload's grant has to begin.
const uploadGrantLife = 15 * time.Minute

var errUploadGrant = fault.Forbidden("this upload URL is wrong or has expired; call deliver_file for another")

// GrantUpload returns the query string with which anyone may deliver one file of this name, and when that ends.
func (s *Service) GrantUpload(ctx context.Context, executionID id.ID, name string) (url.Values, time.Time, error) {
	if _, err := s.report(ctx, executionID, (*change).open); err != nil {
		return nil, time.Time{}, err
	}
	until := s.db.Now().Add(uploadGrantLife).Truncate(time.Second)
	grant := url.Values{"name": {fileName(name)}, "key": {rand.Text()}, "expires": {strconv.FormatInt(until.Unix(), 10)}}
	grant.Set("signature", s.uploadKey().Sign(signedUpload(executionID, grant)))
	return grant, until, nil
}

func (s *Service) uploadKey() auth.Key { return s.fileKey.For("upload URL") }

func signedUpload(executionID id.ID, grant url.Values) string {
	return url.Values{
		"execution": {string(executionID)}, "name": {grant.Get("name")}, "key": {grant.Get("key")}, "expires": {grant.Get("expires")},
	}.Encode()
}

// DeliverGranted streams a file in for the holder of a grant. A repeat gives the first file, and other bytes are refused.
// size is what the sender announces, or -1, so that a file that is too large is refused before it is sent.
func (s *Service) DeliverGranted(ctx context.Context, executionID id.ID, grant url.Values, size int64, content io.Reader) (f *File, err error) {
	until, _ := strconv.ParseInt(grant.Get("expires"), 10, 64)
	if !s.uploadKey().Verify(signedUpload(executionID, grant), grant.Get("signature")) || s.db.Now().Unix() > until {
		return nil, errUploadGrant
	}
	callers, err := s.Callers(ctx, []id.ID{executionID})
	caller, open := callers[executionID]
	if !open {
		return nil, fault.First(err, errUploadGrant)
	}
	if size > maxFileSize {
		return nil, fault.Limit("file", "has %d bytes, which is past the limit of %d GiB; split or compress it", size, maxFileSize>>30)
	}
	ctx = auth.With(ctx, caller)
	upload, err := s.Receive(ctx, grant.Get("name"), content)
	if err != nil {
		return nil, err
	}
	defer s.Release(context.WithoutCancel(ctx), upload)
	_, err = s.report(ctx, executionID, func(c *change) error {
		// The delivery has no key of its own, so that the same bytes through a second grant are the same file too.
		f, err = addOnce[File](ctx, c, "upload", grant.Get("key"), func() (id.ID, error) { return c.deliver(ctx, Delivery{File: upload}) })
		if err == nil && f.SHA256 != upload.sha256 {
			return fault.Conflict("this upload URL has been used for other content; call deliver_file for another")
		}
		return err
	})
	return f, err
}
