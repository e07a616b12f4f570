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
	"github.com/errand/errand/internal/server/engine"
)

// uploadGrantLife is how long the holder of an upload's grant has to begin.
const uploadGrantLife = 15 * time.Minute

var errUploadGrant = fault.Forbidden("this upload URL is wrong or has expired; call deliver_file for another")

// GrantUpload returns the query string with which anyone may deliver one file of this name, and when that ends.
func (s *Service) GrantUpload(ctx context.Context, executionID id.ID, name string) (url.Values, time.Time, error) {
	if _, err := s.reportOn(ctx, executionID, nil, func(_ *engine.Change, e *engine.Execution) error { return e.RequireUnfinished() }); err != nil {
		return nil, time.Time{}, err
	}
	until := s.db.Now().Add(uploadGrantLife).Truncate(time.Second)
	grant := url.Values{"name": {engine.SafeFileName(name)}, "key": {rand.Text()}, "expires": {strconv.FormatInt(until.Unix(), 10)}}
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
func (s *Service) DeliverGranted(ctx context.Context, executionID id.ID, grant url.Values, size int64, content io.Reader) (*engine.File, error) {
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
	return report(ctx, s, executionID, nil, func(c *engine.Change, e *engine.Execution) (*engine.File, error) {
		if err := upload.reserved.Check(c.Now); err != nil {
			return nil, err
		}
		return c.DeliverByURL(e, upload.blob, grant.Get("key"))
	})
}
