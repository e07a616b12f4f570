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
	// MaxWait is how long a new blob may wait for the transaction that refers to it.
	// Its job is due after twice that, so that no difference between clocks lets the two meet.
	MaxWait = 12 * time.Hour
	// settleTime is how long a write that was given up may yet take to land.
	settleTime = 5 * time.Minute
)

// Keeper sees to it that a blob always has either a row that refers to it or a job that discards it.
// The job is set before the first byte is written, and the transaction that adds the row cancels it.
// The transaction that deletes the row sets it again.
type Keeper struct {
	Store *Store
	DB    *db.DB
	Jobs  *job.Outbox
	// Kind is the job, whose handler is Discard.
	Kind job.Kind
	// Table holds the rows, which have a blob_id.
	Table string
}

// Reservation says until when new blobs are safe from their jobs.
type Reservation struct{ until time.Time }

// Check fails if the blobs may have been discarded, as after a machine has slept. Call it before referring to them.
func (r Reservation) Check(now time.Time) error {
	if now.After(r.until) {
		return fault.New(fault.CodeUnavailable, "", "the upload took more than %.0f hours, and nothing was kept; send it again", MaxWait.Hours())
	}
	return nil
}

// Reserve comes before blobs are written.
func (k Keeper) Reserve(ctx context.Context, blobIDs ...id.ID) (r Reservation, err error) {
	err = k.DB.Transact(ctx, func(tx *db.Tx) error {
		r.until = tx.Now.Add(MaxWait)
		k.DiscardAt(tx, r.until.Add(MaxWait), blobIDs...)
		return nil
	})
	return r, err
}

// Keep calls off the discarding of blobs.
func (k Keeper) Keep(tx *db.Tx, blobIDs ...id.ID) {
	k.Jobs.Cancel(tx, k.jobs(blobIDs, time.Time{})...)
}

// DiscardAt has blobs deleted at a time, unless a row then refers to them.
func (k Keeper) DiscardAt(tx *db.Tx, dueAt time.Time, blobIDs ...id.ID) {
	k.Jobs.Set(tx, k.jobs(blobIDs, dueAt)...)
}

// Abandon is for blobs of which a Put has failed. Their jobs soon clear whatever the store would not let go of.
func (k Keeper) Abandon(ctx context.Context, blobIDs ...id.ID) {
	ctx, cancel := cleanUpContext(ctx)
	defer cancel()
	_ = k.DB.Transact(ctx, func(tx *db.Tx) error {
		k.DiscardAt(tx, tx.Now.Add(settleTime), blobIDs...)
		return nil
	})
}

// Release deletes those of some reserved blobs that no row refers to, also if ctx has ended. If that fails, their jobs
// do it later. It holds no connection while it waits for the store, so a store that hangs does not starve other calls.
func (k Keeper) Release(ctx context.Context, blobIDs ...id.ID) {
	ctx, cancel := cleanUpContext(ctx)
	defer cancel()
	var unused []id.ID
	err := k.DB.Transact(ctx, func(tx *db.Tx) (err error) {
		// This waits for a call that is still committing its row, as one whose connection broke may be.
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

// Discard is the job's handler. It gives up soon on a store that hangs, since other jobs wait for its worker.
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
