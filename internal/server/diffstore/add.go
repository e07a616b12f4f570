package diffstore

import (
	"cmp"
	"context"
	"errors"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
)

// NewDiff is a diff as a bot reports it. Invalid text in it is sanitized, not rejected.
type NewDiff struct {
	// ID may be chosen in advance, so that other records can name the diff. Otherwise Add chooses one.
	ID             id.ID
	SessionID      id.ID
	FromRef, ToRef string
	// Patch is nil if nothing changed.
	Patch *Prepared
	// Only the first 1,000 of Omitted are kept.
	Omitted []*OmittedPath
}

// filePatch is one file's part of a patch. It has either Content or a BlobID.
type filePatch struct {
	ID        int64 `bun:",pk,autoincrement"`
	SessionID id.ID
	SHA256    []byte `bun:"sha256"`
	Content   []byte
	BlobID    id.ID `bun:",nullzero"`
}

// Add stores a diff and returns its id. It locks the session's row.
// Add a diff before deleting the one that it replaces, so that what they share is not written again.
func (s *Store) Add(ctx context.Context, tx *db.Tx, n NewDiff) (id.ID, error) {
	p, err := n.lock(ctx, tx)
	if err != nil {
		return "", err
	}
	d := n.newDiff()
	d.FileCount = len(p.files)
	for _, f := range p.files {
		f.DiffID = d.ID
		d.count(&f.FileDiff)
	}
	if err := n.insert(ctx, tx, d); err != nil {
		return "", err
	}
	return d.ID, s.addFiles(ctx, tx, p, func(files []*FileDiff) error {
		_, err := tx.NewInsert().Model(&files).Returning("NULL").Exec(ctx)
		return err
	})
}

// lock locks the diff's session, and returns its patch once that is known to be usable.
func (n NewDiff) lock(ctx context.Context, tx *db.Tx) (*Prepared, error) {
	p := cmp.Or(n.Patch, &Prepared{sessionID: n.SessionID})
	if p.sessionID != n.SessionID {
		return nil, errors.New("the patch was prepared for another session")
	}
	if len(p.large) > 0 {
		if err := p.reserved.Check(tx.Now); err != nil {
			return nil, err
		}
	}
	return p, lockSessions(ctx, tx, n.SessionID)
}

func (n NewDiff) newDiff() *Diff {
	return &Diff{ID: cmp.Or(n.ID, id.New(id.Diff)), SessionID: n.SessionID, FromRef: text.SanitizeLine(n.FromRef), ToRef: text.SanitizeLine(n.ToRef)}
}

func (n NewDiff) insert(ctx context.Context, tx *db.Tx, d *Diff) error {
	_, err := tx.NewInsert().Model(d).Value("omitted", "?", sanitizeOmitted(n.Omitted)).Returning("NULL").Exec(ctx)
	return err
}

// addFiles stores the files' patches, a batch at a time, and has insert store each batch of files.
func (s *Store) addFiles(ctx context.Context, tx *db.Tx, p *Prepared, insert func([]*FileDiff) error) error {
	for _, files := range batches(p.files, writeBytes, func(f *preparedFile) int64 { return rowBytes(f.Size) + int64(len(f.Path)) }) {
		missing, err := findPatches(ctx, tx, p.sessionID, files)
		if err != nil {
			return err
		}
		if err := s.addPatches(ctx, tx, p, missing); err != nil {
			return err
		}
		rows := make([]*FileDiff, len(files))
		for i, f := range files {
			rows[i] = &f.FileDiff
		}
		if err := insert(rows); err != nil {
			return err
		}
	}
	return nil
}

// findPatches sets the PatchID of the files whose patch the session has already stored, and returns the other files. No
// two files of a diff have the same patch, because a patch includes its file's name.
func findPatches(ctx context.Context, conn bun.IDB, sessionID id.ID, files []*preparedFile) (missing []*preparedFile, err error) {
	digests := make([]byte, 0, len(files)*len(digest{}))
	for _, f := range files {
		digests = append(digests, f.sha256[:]...)
	}
	var patchIDs []int64
	// This forces one index lookup per file. The planner's statistics are wrong for a table that this transaction is
	// filling.
	err = conn.NewRaw(`
		SELECT coalesce((SELECT id FROM file_patches WHERE session_id = ? AND sha256 = substring(?::bytea FROM n * 32 + 1 FOR 32)), 0)
		FROM generate_series(0, ?) AS n ORDER BY n`, sessionID, digests, len(files)-1).Scan(ctx, &patchIDs)
	for i, patchID := range patchIDs {
		if files[i].PatchID = patchID; patchID == 0 {
			missing = append(missing, files[i])
		}
	}
	return missing, err
}

func (s *Store) addPatches(ctx context.Context, tx *db.Tx, p *Prepared, files []*preparedFile) (err error) {
	if len(files) == 0 {
		return nil
	}
	s.blobs.Keep(tx, blobIDs(files)...)
	rows := make([]filePatch, len(files))
	for i, f := range files {
		rows[i] = filePatch{SessionID: p.sessionID, SHA256: f.sha256[:], BlobID: f.blobID}
		if f.blobID == "" {
			rows[i].Content, err = p.read(f)
		} else {
			err = s.copyToBlob(ctx, p, f)
		}
		if err != nil {
			return err
		}
	}
	_, err = tx.NewInsert().Model(&rows).Returning("id").Exec(ctx)
	for i, row := range rows {
		files[i].PatchID = row.ID
	}
	return err
}

// rowBytes is how much of a patch of this size is in PostgreSQL.
func rowBytes(size int64) int64 {
	if size > maxRowSize {
		return 0
	}
	return size
}
