package diffstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/blob"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

func (f fixture) requireStored(patches, blobs int) {
	require.Equal(f.t, []int{patches, blobs}, []int{f.rows("file_patches"), f.blobCount()}, "patches and blobs")
}

func TestPatchIsStoredOnceAndGoesWithItsLastDiff(t *testing.T) {
	f := newFixture(t)
	first := f.add(large("a"), small("b"), large("c"), small("d"))
	again := f.prepare(large("a") + small("b") + small("e"))
	f.requireStored(4, 2)
	second := f.commit(again)
	f.requireStored(5, 2)
	require.Zero(t, f.rows("jobs"))

	f.remove(first, "")
	f.workAfter(0)
	f.requireStored(3, 1)
	require.Nil(t, f.diff(first))
	requireSame(t, large("a")+small("b")+small("e"), f.download(f.diff(second)))

	f.remove(second, f.add(large("a")))
	f.workAfter(0)
	f.requireStored(0, 0)
	require.Zero(t, f.rows("file_diffs"))
}

func TestRetiredDiffOutlivesItsURL(t *testing.T) {
	f := newFixture(t)
	old := f.add(large("a"))
	f.transact(func(tx *db.Tx) error { f.Retire(tx, old, ""); return nil })
	f.workAfter(RetiredLife - time.Second)
	requireSame(t, large("a"), f.download(f.diff(old)))
	f.workAfter(time.Second)
	require.Nil(t, f.diff(old))
	f.requireStored(0, 0)
}

func TestNoBlobOutlivesARollbackOrACrash(t *testing.T) {
	f := newFixture(t)
	addAndRollBack := func(p *Prepared) {
		rollBack := errors.New("roll back")
		require.ErrorIs(t, f.db.Transact(f.ctx, func(tx *db.Tx) error {
			_, err := f.Add(f.ctx, tx, NewDiff{SessionID: f.session, Patch: p})
			require.NoError(t, err)
			return rollBack
		}), rollBack)
	}

	released := f.prepare(large("a"))
	addAndRollBack(released)
	f.Release(f.ctx, released)
	f.requireStored(0, 0)
	require.Zero(t, f.rows("jobs"))

	addAndRollBack(f.prepare(large("crashed while adding")))
	f.prepare(large("crashed before"))
	retried := f.prepare(large("retried"))
	addAndRollBack(retried)
	kept := f.commit(retried)
	f.requireStored(1, 3)
	f.workAfter(2 * blob.MaxWait)
	f.requireStored(1, 1)
	requireSame(t, large("retried"), f.download(f.diff(kept)))
}

func TestAddRefusesAPatchWhoseBlobsMayHaveBeenDiscarded(t *testing.T) {
	f := newFixture(t)
	p := f.prepare(large("a"))
	f.workAfter(2 * blob.MaxWait)
	require.ErrorContains(t, f.db.Transact(f.ctx, func(tx *db.Tx) error {
		_, err := f.Add(f.ctx, tx, NewDiff{SessionID: f.session, Patch: p})
		return err
	}), "send it again")
	f.requireStored(0, 0)
}

func TestReleaseOutlastsItsCaller(t *testing.T) {
	f := newFixture(t)
	gone, cancel := context.WithCancel(f.ctx)
	cancel()
	f.Release(gone, f.prepare(large("a")))
	f.requireStored(0, 0)
}

func TestReleaseKeepsWhatACommitStillUnderWayRefersTo(t *testing.T) {
	f := newFixture(t)
	p, released := f.prepare(large("a")), make(chan struct{})
	var diffID id.ID
	f.transact(func(tx *db.Tx) (err error) {
		diffID, err = f.Add(f.ctx, tx, NewDiff{SessionID: f.session, Patch: p})
		go func() {
			defer close(released)
			f.Release(f.ctx, p)
		}()
		require.Eventually(t, func() bool {
			waits, _ := f.db.NewSelect().Table("pg_stat_activity").Where("datname = current_database() AND wait_event_type = 'Lock'").Exists(f.ctx)
			return waits
		}, time.Minute, time.Millisecond)
		return err
	})
	<-released
	requireSame(t, large("a"), f.download(f.diff(diffID)))
	require.Zero(t, f.rows("jobs"))
}

func TestAddMakesUpForWhatChangedSincePrepare(t *testing.T) {
	f := newFixture(t)
	one, two := f.prepare(large("a")), f.prepare(large("a"))
	first, second := f.commit(one), f.commit(two)
	f.requireStored(1, 1)

	late := f.prepare(large("a"))
	f.remove(first, second)
	f.workAfter(0)
	f.requireStored(0, 0)
	requireSame(t, large("a"), f.download(f.diff(f.commit(late))))
}

func TestDeleteWaitsForAnAddThatSharesItsPatches(t *testing.T) {
	f := newFixture(t)
	old, p := f.add(small("a")), f.prepare(small("a"))
	deleted := make(chan error, 1)
	var replacement Diff
	f.transact(func(tx *db.Tx) (err error) {
		replacement.ID, err = f.Add(f.ctx, tx, NewDiff{SessionID: f.session, Patch: p})
		go func() { deleted <- f.handleDeleteDiff(f.ctx, old) }()
		require.Eventually(t, func() bool {
			waiting, _ := f.db.NewSelect().Table("pg_stat_activity").Where("datname = current_database() AND wait_event_type = 'Lock'").Exists(f.ctx)
			return waiting
		}, time.Minute, 5*time.Millisecond)
		return err
	})
	require.NoError(t, <-deleted)
	require.Equal(t, small("a"), f.download(f.diff(replacement.ID)))
}

func TestDeletedSessionTakesOnlyItsOwnDiffs(t *testing.T) {
	f := newFixture(t)
	f.add(large("a"), small("b"))
	kept := f.inNewSession().add(large("a"))
	f.transact(func(tx *db.Tx) error {
		require.NoError(t, f.DiscardSessions(f.ctx, tx, f.session))
		_, err := tx.ExecContext(f.ctx, "DELETE FROM sessions WHERE id = ?", f.session)
		return err
	})
	f.workAfter(0)
	f.requireStored(1, 1)
	require.Equal(t, 1, f.rows("file_diffs"))
	requireSame(t, large("a"), f.download(f.diff(kept)))
}

func TestPrepareStopsWithItsContext(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(f.ctx)
	cancel()
	_, err := f.Prepare(ctx, f.session, "patch", strings.NewReader(small("a")))
	require.ErrorIs(t, err, context.Canceled)
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

func TestDownloadHoldsNoConnectionAndFailsIfItsDiffGoes(t *testing.T) {
	f := newFixture(t)
	d := f.diff(f.add(small("a"), large("b")))
	files := f.files(d)
	err := f.WritePatch(f.ctx, writerFunc(func(p []byte) (int, error) {
		require.Zero(t, f.db.Stats().InUse)
		f.remove(d.ID)
		f.workAfter(0)
		return len(p), nil
	}), d)
	requireFault(t, err, fault.CodeUnavailable, "", "query it again")

	require.ErrorIs(t, f.WritePatch(f.ctx, io.Discard, d), errVanished)
	_, err = f.Patches(f.ctx, []*Diff{d})
	require.ErrorIs(t, err, errVanished)
	_, err = f.FilePatches(f.ctx, files)
	require.ErrorIs(t, err, errVanished)
}

func TestLostBlobIsTheServersFault(t *testing.T) {
	f := newFixture(t)
	d := f.diff(f.add(large("a")))
	require.NoError(t, os.RemoveAll(f.blobDir))
	require.ErrorIs(t, f.WritePatch(f.ctx, io.Discard, d), fs.ErrNotExist)
}

func manyFiles(n int) string {
	var patch strings.Builder
	for i := range n {
		patch.WriteString(small(fmt.Sprintf("%03d/%02d", i/100, i%100)))
	}
	return patch.String()
}

func TestDiffOfManyBatches(t *testing.T) {
	f := newFixture(t)
	const n = batchRows + 100
	patch := manyFiles(n)
	diffID := f.add(patch)
	requireSame(t, patch, f.download(f.diff(diffID)))

	d := f.diff(diffID, "*", "!*/", "!020/*")
	require.Equal(t, 100, d.Additions)
	requireSame(t, patch[len(manyFiles(n-100)):], f.download(d))
	require.Equal(t, []string{"020/00"}, paths(f.page(d, "", keyset.Request{Size: 1}).Nodes))

	_, err := f.db.ExecContext(f.ctx, "ANALYZE file_diffs")
	require.NoError(t, err)
	touching, err := Touching(f.db, "007/07")
	require.NoError(t, err)
	var plan []string
	require.NoError(t, f.db.NewRaw("EXPLAIN ?", touching).Scan(f.ctx, &plan))
	require.Regexp(t, `(?s)Index Scan on file_diffs_path.*Index Scan on file_diffs_old_path`, strings.Join(plan, "\n"))
}

func BenchmarkDiffOf50000Files(b *testing.B) {
	f, patch := openFixture(b), manyFiles(50_000)
	diffID := f.add(patch)
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"add", func() { f.inNewSession().add(patch) }},
		{"add again and delete", func() { f.remove(f.add(patch)) }},
		{"page", func() { f.files(f.diff(diffID)) }},
		{"page with excludes", func() { f.files(f.diff(diffID, "*.lock", "dist/", "**/0*/1?")) }},
		{"inline", func() { f.shown(f.diff(diffID)) }},
		{"download", func() { f.download(f.diff(diffID)) }},
	} {
		b.Run(step.name, func(b *testing.B) {
			for b.Loop() {
				step.do()
			}
		})
	}
}
