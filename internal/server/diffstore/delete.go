package diffstore

import (
	"context"
	"time"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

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

// Delete deletes diffs at once, with the patches that no other diff uses. One that still has revisions goes with the last of them.
// It locks their sessions' rows. Unknown ids are ignored.
func (s *Store) Delete(ctx context.Context, tx *db.Tx, diffIDs ...id.ID) error {
	if len(diffIDs) == 0 {
		return nil
	}
	ids := bun.List(diffIDs)
	if err := lockSessions(ctx, tx, bun.SafeQuery("SELECT session_id FROM diffs WHERE id IN (?)", ids)); err != nil {
		return err
	}
	var baseIDs, patchIDs []string
	err := tx.NewRaw(`WITH revisions AS (DELETE FROM diffs WHERE id IN (?0) AND base_id IS NOT NULL RETURNING base_id),
		whole AS (UPDATE diffs SET is_released = true WHERE id IN (?0) AND base_id IS NULL RETURNING id)
		SELECT base_id FROM revisions UNION SELECT id FROM whole`, ids).Scan(ctx, &baseIDs)
	if len(baseIDs) == 0 {
		return err
	}
	if err := tx.NewRaw(deleteUnreadFilesSQL, bun.List(baseIDs)).Scan(ctx, &patchIDs); len(patchIDs) == 0 {
		return err
	}
	var blobIDs []id.ID
	err = tx.NewRaw(`WITH patches AS (
			DELETE FROM file_patches AS patch WHERE id = ANY (?::bigint[])
				AND NOT EXISTS (SELECT FROM file_diffs WHERE patch_id = patch.id OFFSET 0)
				AND NOT EXISTS (SELECT FROM file_revisions WHERE patch_id = patch.id OFFSET 0)
			RETURNING blob_id
		)
		SELECT blob_id FROM patches WHERE blob_id IS NOT NULL`, pgdialect.Array(patchIDs)).Scan(ctx, &blobIDs)
	s.blobs.DiscardAt(tx, tx.Now, blobIDs...)
	return err
}

// deleteUnreadFilesSQL takes the ids of whole diffs. It deletes those that are released and have no revisions, and the versions of files
// that even the oldest revision has replaced. It gives the patches that they used.
const deleteUnreadFilesSQL = `WITH base AS (
		SELECT id, is_released, (SELECT min(revision) FROM diffs WHERE base_id = d.id) AS oldest FROM diffs AS d WHERE id IN (?)
	), gone AS (
		DELETE FROM diffs WHERE id IN (SELECT id FROM base WHERE is_released AND oldest IS NULL) RETURNING id
	), replaced AS (
		DELETE FROM file_revisions WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM (
				SELECT file.ctid, oldest, lead(revision) OVER (PARTITION BY base_id, path ORDER BY revision) AS replaced_in
				FROM base JOIN file_revisions AS file ON base_id = base.id
			) AS versions WHERE oldest IS NULL OR replaced_in <= oldest))
		RETURNING patch_id
	)
	SELECT patch_id FROM file_diffs WHERE diff_id = ANY (ARRAY(SELECT id FROM gone))
	UNION SELECT patch_id FROM replaced WHERE patch_id IS NOT NULL`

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
