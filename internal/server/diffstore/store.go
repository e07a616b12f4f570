// Package diffstore stores the diffs between a session's snapshots.
//
// A patch is split by file, and each part is stored once per session: a small one in PostgreSQL, and a large one as a
// blob. A diff never changes. Excludes are applied when it is read.
//
// Writing a diff takes three calls, so that the slow work holds no lock:
//
//	patch, err := store.Prepare(ctx, sessionID, "patch", upload)
//	defer store.Release(ctx, patch)
//	diffID, err := store.Add(ctx, tx, diffstore.NewDiff{SessionID: sessionID, Patch: patch})
//
// The package checks no permissions: whoever has a diff's id may read it.
package diffstore

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/blob"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
)

// The most that one statement writes, or reads for a download.
const (
	batchRows = 2000
	// revisionBatchRows is larger, because each read of a revision sorts all of its files.
	revisionBatchRows = 25_000
	writeBytes        = 4 << 20
	// readBytes is smaller, because a slow client keeps it in memory for a long time.
	readBytes = 256 << 10
)

// The kinds of job. They are stored, so a name never changes.
const (
	discardPatchJob job.Kind = "discard-patch"
	deleteDiffJob   job.Kind = "delete-diff"
)

var errVanished = fault.New(fault.CodeUnavailable, "", "the diff was deleted while it was being read; query it again")

// Store holds diffs.
type Store struct {
	db    *db.DB
	blobs blob.Keeper
	jobs  *job.Outbox
}

// NewStore returns a store that uses a database and a blob store.
func NewStore(database *db.DB, blobs *blob.Store, jobs *job.Outbox) *Store {
	keeper := blob.Keeper{Store: blobs, DB: database, Jobs: jobs, Kind: discardPatchJob, Table: "file_patches"}
	return &Store{db: database, blobs: keeper, jobs: jobs}
}

// Handlers returns the handler of each kind of job that the store sets.
func (s *Store) Handlers() map[job.Kind]job.Handler {
	return map[job.Kind]job.Handler{
		discardPatchJob: s.blobs.Discard,
		deleteDiffJob:   s.handleDeleteDiff,
	}
}

// lockSessions locks sessions' rows, so that a patch is not deleted as unused while a new diff starts to use it. The
// ids are a list or a query.
func lockSessions(ctx context.Context, tx *db.Tx, ids any) error {
	_, err := tx.ExecContext(ctx, "SELECT FROM sessions WHERE id IN (?) ORDER BY id FOR NO KEY UPDATE", ids)
	return err
}

// batches splits a list into batches that are small enough for one statement.
func batches[T any](list []T, maxBytes int64, size func(T) int64) (runs [][]T) {
	start, total := 0, int64(0)
	for i, entry := range list {
		if total += size(entry); total >= maxBytes || i+1-start == batchRows || i+1 == len(list) {
			runs = append(runs, list[start:i+1])
			start, total = i+1, 0
		}
	}
	return runs
}

func selectFiles(conn bun.IDB) *bun.SelectQuery {
	return conn.NewSelect().Model((*FileDiff)(nil))
}
