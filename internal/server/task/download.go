package task

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"strconv"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

// grantLife is the minimum time for which a signed URL works. The URL also stays the same for that long, so that
// browsers can cache it.
const grantLife = 15 * time.Minute

// Grant returns the signed query string that lets anyone who has it download a file for a short while.
func (s *Service) Grant(f *engine.File) url.Values { return s.sign(f.ID, url.Values{}) }

// GrantPatch is Grant for a diff's patch. The holder cannot change its excludes.
func (s *Service) GrantPatch(d *diffstore.Diff) url.Values {
	return s.sign(d.ID, url.Values{"exclude": d.Excludes})
}

func (s *Service) sign(subject id.ID, grant url.Values) url.Values {
	grant.Set("expires", strconv.FormatInt(s.db.Now().Truncate(grantLife).Add(2*grantLife).Unix(), 10))
	grant.Set("signature", s.fileKey.Sign(signedPart(subject, grant)))
	return grant
}

func signedPart(subject id.ID, grant url.Values) string {
	return string(subject) + " " + url.Values{"expires": {grant.Get("expires")}, "exclude": grant["exclude"]}.Encode()
}

func (s *Service) verify(subject id.ID, grant url.Values, field string) error {
	until, _ := strconv.ParseInt(grant.Get("expires"), 10, 64)
	if !s.fileKey.Verify(signedPart(subject, grant), grant.Get("signature")) || s.db.Now().Unix() > until {
		return fault.Forbidden("this link is wrong or has expired; query the %s again", field)
	}
	return nil
}

// Open returns a file and its bytes to the holder of a grant.
func (s *Service) Open(ctx context.Context, fileID id.ID, grant url.Values) (*engine.File, io.ReadSeekCloser, error) {
	if err := s.verify(fileID, grant, "file's fileUrl"); err != nil {
		return nil, nil, err
	}
	f, err := db.One[engine.File](ctx, s.db.NewSelect().Model((*engine.File)(nil)).Where("id = ?", fileID))
	if err != nil {
		return nil, nil, err
	}
	if f == nil {
		return nil, nil, fault.NotFound("", fileID.Kind(), fileID)
	}
	content, err := s.blobs.Store.Get(ctx, f.BlobID)
	if errors.Is(err, fs.ErrNotExist) {
		// The file's task may have just been deleted. If the row still exists, the blob has been lost, and the operator
		// must hear of it.
		if kept, checkErr := s.db.NewSelect().Model((*engine.File)(nil)).Where("id = ?", fileID).Exists(ctx); !kept && checkErr == nil {
			err = fault.NotFound("", fileID.Kind(), fileID)
		}
	}
	return f, content, err
}

// OpenPatch returns a diff to the holder of a grant.
func (s *Service) OpenPatch(ctx context.Context, diffID id.ID, grant url.Values) (*diffstore.Diff, error) {
	if err := s.verify(diffID, grant, "diff's patchUrl"); err != nil {
		return nil, err
	}
	found, err := s.Diffs.Diffs(ctx, []id.ID{diffID}, grant["exclude"])
	if found[diffID] == nil && err == nil {
		err = fault.NotFound("", id.Diff, diffID)
	}
	return found[diffID], err
}
