package diffstore

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/infra/memlimit"
)

func TestDiffWithoutPatchIsEmpty(t *testing.T) {
	f := newFixture(t)
	for _, diffID := range []id.ID{f.commit(nil), f.add("")} {
		for _, d := range []*Diff{f.diff(diffID), f.diff(diffID, "*.md")} {
			require.Equal(t, []any{"from", "to", 0, 0, false}, []any{d.FromRef, d.ToRef, d.Additions, d.Deletions, d.Truncated})
			require.Empty(t, f.files(d))
			require.Empty(t, f.shown(d))
			require.Empty(t, f.download(d))
		}
	}
	require.Nil(t, f.diff(id.New(id.Diff), "*.md"))
}

func TestExcludesApplyToEveryPartOfADiff(t *testing.T) {
	f := newFixture(t)
	kept := added("a.go", "x", 2) + small("keep.lock") + renamed("dist/c.go", "src/c.go")
	hidden := renamed("b.go", "dist/b.go") + added("dist/big.js", strings.Repeat("x", maxInlineFile), 1) + renamed("dist/d", "dist/e") + small("z.lock")
	diffID := f.commit(f.prepare(hidden+kept), &OmittedPath{"dist/", "nested"}, &OmittedPath{"video.mp4", "huge"})
	require.True(t, f.diff(diffID).Truncated)

	d := f.diff(diffID, "dist/", "*.lock", "!keep.lock")
	require.Equal(t, 3, d.Additions)
	require.False(t, d.Truncated)
	require.Equal(t, []string{"a.go", "keep.lock", "src/c.go"}, paths(f.files(d)))
	require.Equal(t, kept, f.shown(d))
	require.Equal(t, kept, f.download(d))
	omitted, err := f.Omitted(f.ctx, []*Diff{d})
	require.NoError(t, err)
	require.Equal(t, []*OmittedPath{{"video.mp4", "huge"}}, omitted[diffID])

	first := f.page(d, "", keyset.Request{Size: 2})
	second := f.page(d, "", keyset.Request{Size: 2, After: first.Info.EndCursor})
	require.Equal(t, []string{"src/c.go"}, paths(second.Nodes))
	require.Equal(t, []bool{true, false}, []bool{first.Info.HasNextPage, second.Info.HasNextPage})
	total, err := second.Total(f.ctx)
	require.NoError(t, err)
	require.Equal(t, 3, total)
}

func TestEachDiffOfABatchGetsItsOwnFiles(t *testing.T) {
	f := newFixture(t)
	one, two, three := f.add(small("a.md"), small("b")), f.add(small("b"), small("c"), small("d.md")), f.add(small("e"))
	byID, err := f.Diffs(f.ctx, []id.ID{one, two, three}, []string{"*.md"})
	require.NoError(t, err)
	diffs := []*Diff{byID[one], byID[two], byID[three], byID[one]}

	patches, err := f.Patches(f.ctx, diffs)
	require.NoError(t, err)
	require.Equal(t, map[id.ID]string{one: small("b"), two: small("b") + small("c"), three: small("e")}, patches)

	pages, err := f.Files(f.ctx, diffs, "", keyset.Request{Size: 5})
	require.NoError(t, err)
	files := append(append(pages[one].Nodes, pages[two].Nodes...), pages[three].Nodes...)
	require.Equal(t, []string{"b", "b", "c", "e"}, paths(files))
	patches, err = f.FilePatches(f.ctx, files)
	require.NoError(t, err)
	for _, file := range files {
		require.Equal(t, small(file.Path), patches[file.Key()])
	}
}

func TestPathFindsAFileOrAFolder(t *testing.T) {
	f := newFixture(t)
	var long strings.Builder // too long for an index entry, even compressed
	for long.Len() < 4000 {
		long.WriteString(id.New(id.Blob).Suffix()[12:] + "/")
	}
	deep := long.String()
	d := f.diff(f.add(small("src/a.go"), small("src/b/c.go"), small("src.go"), small("src0"), small("src2/d.go"),
		renamed("old/e.go", "new/e.go"), small("100%_?'/f"), small(deep+"g"), small(deep+"h"), small("caf\xe9")))
	f.add(small("elsewhere"))

	for path, want := range map[string][]string{
		"src": {"src/a.go", "src/b/c.go"}, "./src/": {"src/a.go", "src/b/c.go"}, "src/a.go": {"src/a.go"}, "sr": {},
		"old": {"new/e.go"}, "old/e.go": {"new/e.go"}, "new": {"new/e.go"}, "100%_?'": {"100%_?'/f"}, "%": {},
		deep: {deep + "g", deep + "h"}, deep + "h": {deep + "h"}, "caf\uFFFD": {"caf\uFFFD"},
	} {
		require.Equal(t, want, paths(f.page(d, path, keyset.Request{Size: 50}).Nodes), path)
		touching, err := Touching(f.db, path)
		require.NoError(t, err)
		var found []id.ID
		require.NoError(t, f.db.NewSelect().Table("diffs").Column("id").Where("?", db.Among(touching, "diffs.id")).Scan(f.ctx, &found))
		require.ElementsMatch(t, []id.ID{d.ID}[:min(len(want), 1)], found, path)
	}
	require.Len(t, f.page(d, ".", keyset.Request{Size: 50}).Nodes, 10)
	for path, words := range map[string]string{"/etc": "relative", "../x": "relative", "a\x00": "NUL"} {
		_, err := Touching(f.db, path)
		requireFault(t, err, fault.CodeInvalidInput, "path", words)
	}
}

func TestATypedPathIsResolvedForEachDiff(t *testing.T) {
	f := newFixture(t)
	_, err := f.db.ExecContext(f.ctx, "ALTER TABLE sessions ADD COLUMN project text DEFAULT 'shop'")
	require.NoError(t, err)
	atRoot, nested := f.diff(f.add(small("a.go"), small("src/a.go"))), f.diff(f.add(small("src/a.go"), small("src/b.go")))

	for path, want := range map[string][2][]string{
		"a.go":              {{"a.go"}, {"src/a.go"}},
		"/home/src/a.go":    {{"src/a.go"}, {"src/a.go"}},
		"/home/shop/a.go":   {{"a.go"}, {}},
		"/home/shop/x/a.go": {{}, {}},
		`C:\shop`:           {{"a.go", "src/a.go"}, {"src/a.go", "src/b.go"}},
	} {
		pages, err := f.Files(f.ctx, []*Diff{atRoot, nested}, path, keyset.Request{Size: 5})
		require.NoError(t, err)
		require.Equal(t, want, [2][]string{paths(pages[atRoot.ID].Nodes), paths(pages[nested.ID].Nodes)}, path)
	}
}

func TestOmittedPathsAreSanitizedAndCut(t *testing.T) {
	f := newFixture(t)
	reported := []*OmittedPath{{"a\x00\xff", `\u0000`}}
	for i := range maxOmitted {
		reported = append(reported, &OmittedPath{fmt.Sprint(i), "huge"})
	}
	d := f.diff(f.commit(nil, reported...))
	omitted, err := f.Omitted(f.ctx, []*Diff{d})
	require.NoError(t, err)
	require.Len(t, omitted[d.ID], maxOmitted)
	require.Equal(t, &OmittedPath{"a\uFFFD\uFFFD", `\u0000`}, omitted[d.ID][0])
}

func TestInlinePatchOfAFileIsCutToWholeLinesOrCharacters(t *testing.T) {
	f := newFixture(t)
	fits := added("fits", strings.Repeat("x", maxInlineFile-len(added("fits", "", 1))), 1)
	manyLines := added("lines", strings.Repeat("x", 999), 1100)
	oneLine := added("one-line", strings.Repeat("€", 400_000), 1)
	grows := added("zeros", strings.Repeat("\x00", 400_000), 1)
	d := f.diff(f.add(fits, manyLines, oneLine, grows))
	files := f.files(d)
	patches, err := f.FilePatches(f.ctx, files)
	require.NoError(t, err)

	var all strings.Builder
	for i, whole := range []string{fits, manyLines, oneLine, strings.ReplaceAll(grows, "\x00", "\uFFFD")} {
		shown := patches[files[i].Key()]
		require.Equal(t, i > 0, files[i].Truncated)
		require.InDelta(t, maxInlineFile-510, len(shown), 510)
		require.True(t, utf8.ValidString(shown) && strings.HasSuffix(shown, "\n"))
		require.True(t, strings.HasPrefix(whole, shown[:len(shown)-1]))
		require.Equal(t, i < 2, strings.HasPrefix(whole, shown), "whether it ends where a line does")
		all.WriteString(shown)
	}
	require.True(t, d.Truncated)
	requireSame(t, all.String(), f.shown(d))
	requireSame(t, fits+manyLines+oneLine+grows, f.download(d))
}

func TestInlinePatchesAreBounded(t *testing.T) {
	f := newFixture(t)
	var patches []string
	for i := range 9 {
		patches = append(patches, added(fmt.Sprint(i), strings.Repeat("x", 1_000_000), 1))
	}
	diffID := f.add(append(patches, small("last"))...)
	d := f.diff(diffID)
	require.True(t, d.Truncated)
	requireSame(t, strings.Join(patches[:8], ""), f.shown(d))
	require.False(t, f.diff(diffID, "0").Truncated)

	var (
		diffs []*Diff
		files []*FileDiff
	)
	for range 9 {
		another := *d
		another.ID = id.New(id.Diff)
		diffs, files = append(diffs, &another), append(files, f.files(d)...)
	}
	request := func() context.Context {
		ctx, release := memlimit.NewPool().ForCall(f.ctx, "")
		t.Cleanup(release)
		return ctx
	}
	_, err := f.Patches(request(), diffs)
	requireFault(t, err, fault.CodeLimitExceeded, "", "smaller page")
	_, err = f.FilePatches(request(), files)
	requireFault(t, err, fault.CodeLimitExceeded, "", "smaller page")
}

// requireSame compares texts that are too long to print.
func requireSame(t *testing.T, want, got string) {
	t.Helper()
	if want != got {
		t.Fatalf("the texts differ: wanted %d bytes, and got %d", len(want), len(got))
	}
}
