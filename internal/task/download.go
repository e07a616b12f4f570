package task

import (
	"context"
	"io"
	"net/url"
	"strconv"
	"time"

	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/id"
)

// grantLife is the least time for which a file's URL works. It stays the same for as long, so that browsers can cache it.
const grantLife = 15 * time.Minute

// Grant returns the query string that opens a file for a short while, to anyone who has it.
func (s *Service) Grant(f *File) url.Values {
	expires := strconv.FormatInt(s.db.Now().Truncate(grantLife).Add(2*grantLife).Unix(), 10)
	return url.Values{"expires": {expires}, "signature": {s.fileKey.Sign(string(f.ID) + " " + expires)}}
}

// Open returns a file and its bytes to the holder of a grant.
func (s *Service) Open(ctx context.Context, fileID id.ID, grant url.Values) (*File, io.ReadSeekCloser, error) {
	expires := grant.Get("expires")
	until, _ := strconv.ParseInt(expires, 10, 64)
	if !s.fileKey.Verify(string(fileID)+" "+expires, grant.Get("signature")) || s.db.Now().Unix() > until {
		return nil, nil, fault.Forbidden("this link is wrong or has expired; query the file's fileUrl again")
	}
	f, err := db.One[File](ctx, s.db.NewSelect().Model((*File)(nil)).Where("id = ?", fileID))
	if err != nil {
		return nil, nil, err
	}
	if f == nil {
		return nil, nil, fault.NotFound("", fileID.Kind(), fileID)
	}
	content, err := s.blobs.Get(f.BlobID)
	return f, content, err
}
