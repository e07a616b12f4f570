package blob

import (
	"context"
	"slices"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
)

const (
	// MaxWait is how long a new blob may wait for the transaction that refers to it. Its discard job is due after twice
	// that, so that clock skew cannot make the two overlap.
	MaxWait = 12 * time.Hour
	// settleTime is how long an abandoned write may still take to reach the store.
	settleTime = 5 * time.Minute
)

// Keeper prevents orphaned blobs: a blob always has either a row that refers to it or a job that discards it. The job
// is set before the first byte is written, and the transaction that adds the row cancels it. The transaction that
// deletes the row sets it again.
type Keeper struct {
	Store *Store
	DB    *db.DB
	Jobs  *job.Outbox
	// Kind is the kind of the discard job, whose handler must be Discard.
	Kind job.Kind
	// Table is the table whose rows refer to the blobs, in a column named blob_id.
	Table string
}

// Reservation says until when new blobs are safe from their discard jobs.
type Reservation struct{ until time.Time }

// Check fails if the blobs may have been discarded, for example after the machine was suspended. Call it before storing
// a reference to them.
func (r Reservation) Check(now time.Time) error {
	if now.After(r.until) {
		return fault.New(fault.CodeUnavailable, "", "the upload took more than %.0f hours, and nothing was kept; send it again", MaxWait.Hours())
	}
	return nil
}

// Reserve sets the discard jobs of new blobs. Call it before writing them.
func (k Keeper) Reserve(ctx context.Context, blobIDs ...id.ID) (r Reservation, err error) {
	err = k.DB.Transact(ctx, func(tx *db.Tx) error {
		r.until = tx.Now.Add(MaxWait)
		k.DiscardAt(tx, r.until.Add(MaxWait), blobIDs...)
		return nil
	})
	return r, err
}

// Keep cancels the blobs' discard jobs.
func (k Keeper) Keep(tx *db.Tx, blobIDs ...id.ID) {
	k.Jobs.Cancel(tx, k.jobs(blobIDs, time.Time{})...)
}

// DiscardAt schedules blobs for deletion at a time, unless a row refers to them by then.
func (k Keeper) DiscardAt(tx *db.Tx, dueAt time.Time, blobIDs ...id.ID) {
	k.Jobs.Set(tx, k.jobs(blobIDs, dueAt)...)
}

// Abandon is for blobs whose Put has failed. It brings their discard jobs forward, to remove whatever Put could not
// clean up.
func (k Keeper) Abandon(ctx context.Context, blobIDs ...id.ID) {
	ctx, cancel := cleanUpContext(ctx)
	defer cancel()
	_ = k.DB.Transact(ctx, func(tx *db.Tx) error {
		k.DiscardAt(tx, tx.Now.Add(settleTime), blobIDs...)
		return nil
	})
}

// Release deletes the reserved blobs that no row refers to, even if ctx has ended. If that fails, their jobs do it
// later. It holds no database connection while it waits for the store, so a store that hangs does not starve other
// calls.
func (k Keeper) Release(ctx context.Context, blobIDs ...id.ID) {
	ctx, cancel := cleanUpContext(ctx)
	defer cancel()
	var unused []id.ID
	err := k.DB.Transact(ctx, func(tx *db.Tx) (err error) {
		// This waits for a transaction that is still committing its row, as one whose connection broke may be.
		k.Keep(tx, blobIDs...)
		if unused, err = k.unused(ctx, tx, blobIDs); err != nil {
			return err
		}
		k.DiscardAt(tx, tx.Now.Add(settleTime), unused...)
		return nil
	})
	if err == nil && len(unused) > 0 && k.delete(ctx, unused) == nil {
		_ = k.DB.Transact(ctx, func(tx *db.Tx) error {
			k.Keep(tx, unused...)
			return nil
		})
	}
}

// Discard is the discard job's handler. It times out quickly if the store hangs, because other jobs wait for its
// worker.
func (k Keeper) Discard(ctx context.Context, blobID id.ID) error {
	ctx, cancel := context.WithTimeout(ctx, cleanUpTime)
	defer cancel()
	unused, err := k.unused(ctx, k.DB, []id.ID{blobID})
	if err != nil {
		return err
	}
	return k.delete(ctx, unused)
}

func (k Keeper) unused(ctx context.Context, conn bun.IDB, blobIDs []id.ID) ([]id.ID, error) {
	var used []id.ID
	err := conn.NewRaw("SELECT blob_id FROM ? WHERE blob_id IN (?)", bun.Ident(k.Table), bun.List(blobIDs)).Scan(ctx, &used)
	return slices.DeleteFunc(slices.Clone(blobIDs), func(blobID id.ID) bool { return slices.Contains(used, blobID) }), err
}

func (k Keeper) delete(ctx context.Context, blobIDs []id.ID) error {
	for _, blobID := range blobIDs {
		if err := k.Store.Delete(ctx, blobID); err != nil {
			return err
		}
	}
	return nil
}

func (k Keeper) jobs(blobIDs []id.ID, dueAt time.Time) []job.Job {
	jobs := make([]job.Job, len(blobIDs))
	for i, blobID := range blobIDs {
		jobs[i] = job.Job{Kind: k.Kind, Subject: blobID, DueAt: dueAt}
	}
	return jobs
}
