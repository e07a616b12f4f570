package diffstore

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
)

// RetiredLife is how long a retired diff stays readable. It outlasts a signed URL and the download that it starts.
const RetiredLife = time.Hour

// Retire has a job delete diffs after RetiredLife. It is for a diff that was replaced,
// and whose URL someone may have been given a moment ago. Empty ids are passed over.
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

// Delete deletes diffs at once, with the patches that no other diff holds.
// It locks their sessions' rows. Unknown ids are passed over.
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

// DiscardSessions has the sessions' blobs deleted once tx commits. Call it in the transaction
// that deletes the sessions, before it does: their rows then go by cascade. It locks the sessions' rows.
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
