package diffstore

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
)

// RetiredLife is how long a retired diff stays readable. It is longer than a signed URL's life plus the download that
// it starts.
const RetiredLife = time.Hour

// Retire schedules diffs for deletion after RetiredLife. Use it for a diff that was replaced, whose URL someone may
// have just been given. Empty ids are ignored.
func (s *Store) Retire(tx *db.Tx, diffIDs ...id.ID) {
	var jobs []job.Job
	for _, diffID := range diffIDs {
		if diffID != "" {
			jobs = append(jobs, job.Job{Kind: deleteDiffJob, Subject: diffID, DueAt: tx.Now.Add(RetiredLife)})
		}
	}
	s.jobs.Set(tx, jobs...)
}

func (s *Store) handleDeleteDiff(ctx context.Context, diffID id.ID) error {
	return s.db.Transact(ctx, func(tx *db.Tx) error { return s.Delete(ctx, tx, diffID) })
}

// Delete deletes diffs at once, with the patches that no other diff uses. It locks their sessions' rows. Unknown ids
// are ignored.
func (s *Store) Delete(ctx context.Context, tx *db.Tx, diffIDs ...id.ID) error {
	if len(diffIDs) == 0 {
		return nil
	}
	ids := bun.List(diffIDs)
	if err := lockSessions(ctx, tx, bun.SafeQuery("SELECT session_id FROM diffs WHERE id IN (?)", ids)); err != nil {
		return err
	}
	var blobIDs []id.ID
	err := tx.NewRaw(`
		WITH patches AS (
			DELETE FROM file_patches AS patch
			WHERE id = ANY (ARRAY(SELECT patch_id FROM file_diffs WHERE diff_id IN (?0)))
				AND NOT EXISTS (SELECT FROM file_diffs WHERE patch_id = patch.id AND diff_id NOT IN (?0) OFFSET 0)
			RETURNING blob_id
		), diffs AS (
			DELETE FROM diffs WHERE id IN (?0)
		)
		SELECT blob_id FROM patches WHERE blob_id IS NOT NULL`, ids).Scan(ctx, &blobIDs)
	if err != nil {
		return err
	}
	s.blobs.DiscardAt(tx, tx.Now, blobIDs...)
	return nil
}

// DiscardSessions schedules the sessions' blobs for deletion once tx commits, and locks the sessions' rows. Call it
// before deleting the sessions, in the same transaction. The diffs' rows are deleted by cascade.
func (s *Store) DiscardSessions(ctx context.Context, tx *db.Tx, sessionIDs ...id.ID) error {
	if len(sessionIDs) == 0 {
		return nil
	}
	if err := lockSessions(ctx, tx, bun.List(sessionIDs)); err != nil {
		return err
	}
	var blobIDs []id.ID
	err := tx.NewRaw("SELECT blob_id FROM file_patches WHERE session_id IN (?) AND blob_id IS NOT NULL", bun.List(sessionIDs)).Scan(ctx, &blobIDs)
	if err != nil {
		return err
	}
	s.blobs.DiscardAt(tx, tx.Now, blobIDs...)
	return nil
}
