package diffstore

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

func (f fixture) tryRevise(earlierID id.ID, r Revision, patches ...string) (id.ID, error) {
	n := NewDiff{ID: id.New(id.Diff), SessionID: f.session, FromRef: "from", ToRef: "to", Patch: f.prepare(strings.Join(patches, ""))}
	defer f.Release(f.ctx, n.Patch)
	return n.ID, f.db.Transact(f.ctx, func(tx *db.Tx) error { return f.Revise(f.ctx, tx, n, earlierID, r, "revises") })
}

func (f fixture) revise(earlierID id.ID, dropped []string, patches ...string) id.ID {
	diffID, err := f.tryRevise(earlierID, Revision{ToRef: "to", DroppedPaths: dropped}, patches...)
	require.NoError(f.t, err)
	return diffID
}

// everythingOf is all that can be read of a diff, without what names it.
func (f fixture) everythingOf(diffID id.ID, excludes ...string) []any {
	d := f.diff(diffID, excludes...)
	files := f.files(d)
	for _, file := range files {
		file.DiffID, file.PatchID = "", 0
	}
	found, err := f.FileIn(f.ctx, []id.ID{diffID}, "src/b")
	require.NoError(f.t, err)
	return []any{
		d.FileCount, d.Additions, d.Deletions, d.Size, d.Truncated, d.InlineEnd, d.InlineSize, files, f.download(d), f.shown(d), len(found),
		paths(f.page(d, "src", keyset.Request{Size: 10}).Nodes),
	}
}

func TestEachRevisionReadsLikeTheWholeDiffUntilItIsDeleted(t *testing.T) {
	shared := newFixture(t)
	names := []string{"a", "src/b", "src/c", "é", strings.Repeat("long/", 120) + "1", strings.Repeat("long/", 120) + "2"}
	rapid.Check(t, func(t *rapid.T) {
		shared.t = t
		f, whole := shared.inNewSession(), shared.inNewSession()
		files := map[string]string{"a": small("a"), "src/b": large("src/b")}
		all := func() (patches []string) {
			for _, name := range slices.Sorted(maps.Keys(files)) {
				patches = append(patches, files[name])
			}
			return patches
		}
		latest := f.add(all()...)
		twins := map[id.ID]id.ID{latest: whole.add(all()...)}
		for range rapid.IntRange(1, 5).Draw(t, "revisions") {
			var dropped, patches []string
			for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(names), 0, 3, rapid.ID).Draw(t, "paths") {
				if lines := rapid.SampledFrom([]int{0, 0, 1, 2, 2, 3, 250_000}).Draw(t, "lines"); lines == 0 {
					delete(files, name)
					dropped = append(dropped, name)
				} else {
					files[name] = added(name, "line", lines)
					patches = append(patches, files[name])
				}
			}
			earlier := slices.Sorted(maps.Keys(twins))
			latest = f.revise(latest, dropped, patches...)
			twins[latest] = whole.add(all()...)
			if rapid.Bool().Draw(t, "deletes") {
				gone := earlier[rapid.IntRange(0, len(earlier)-1).Draw(t, "which")]
				f.remove(gone)
				whole.remove(twins[gone])
				delete(twins, gone)
			}
		}
		for diffID, twin := range twins {
			require.Equal(t, whole.everythingOf(twin), f.everythingOf(diffID))
			require.Equal(t, whole.everythingOf(twin, "c"), f.everythingOf(diffID, "c"))
		}
		for diffID, twin := range twins {
			f.remove(diffID, twin)
		}
		f.workAfter(0)
		for _, table := range []string{"diffs", "file_diffs", "file_revisions", "file_patches"} {
			require.Zero(t, f.rows(table), table)
		}
		require.Zero(t, f.blobCount())
	})
}

func TestARevisionStoresOnlyWhatChanged(t *testing.T) {
	f := newFixture(t)
	latest := f.add(small("a"), small("b"), small("c"))
	for lines := 2; lines < 10; lines++ {
		earlier := latest
		latest = f.revise(earlier, nil, added("b", "line", lines))
		f.remove(earlier)
	}
	require.Equal(t, []int{2, 3, 1, 4}, []int{f.rows("diffs"), f.rows("file_diffs"), f.rows("file_revisions"), f.rows("file_patches")})
	require.Equal(t, small("a")+added("b", "line", 9)+small("c"), f.download(f.diff(latest)))
}

func TestARevisionThatDoesNotFitIsRefused(t *testing.T) {
	f := newFixture(t)
	earlier := f.revise(f.add(renamed("old", "new")), nil, renamed("from", "to"))
	for _, refused := range []struct {
		Revision
		patch, words string
	}{
		{Revision{ToRef: "other"}, "", "does not name the snapshots"},
		{Revision{ToRef: "to"}, small("new"), `rename of "old" to "new"`},
		{Revision{ToRef: "to"}, small("old"), `rename of "old" to "new"`},
		{Revision{ToRef: "to", DroppedPaths: []string{"from"}}, "", `rename of "from" to "to"`},
		{Revision{ToRef: "to", DroppedPaths: []string{"caf\xe9"}}, "", "not valid text"},
	} {
		_, err := f.tryRevise(earlier, refused.Revision, refused.patch)
		requireFault(t, err, fault.CodeInvalidInput, "revises", refused.words)
	}
	moved := f.revise(earlier, []string{"new"}, renamed("old", "newer"))
	require.Equal(t, renamed("old", "newer")+renamed("from", "to"), f.download(f.diff(moved)))
}
