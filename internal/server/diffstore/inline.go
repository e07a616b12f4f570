package diffstore

import (
	"bytes"
	"context"
	"strings"

	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/memlimit"
)

// The limits on inline patches: of a file, and of a diff.
const (
	maxInlineFile = 1 << 20
	maxInlineDiff = 8 << 20
)

// inline builds the text to show from the start of a file's patch, which ends before any binary payload. The text ends
// with a line feed even if it is truncated.
func inline(head []byte, partial bool) (shown string, cut bool) {
	shown = text.Sanitize(string(head))
	if header, isBinary := strings.CutSuffix(shown, "\n"+binaryMark+"\n"); isBinary {
		shown = header + "\nBinary files differ\n"
	}
	if !partial && len(shown) <= maxInlineFile {
		return shown, false
	}
	// Drop a trailing U+FFFD, which may come from a character that the truncation split.
	shown = strings.TrimSuffix(text.Prefix(shown, maxInlineFile-1), "\uFFFD")
	if lineEnd := strings.LastIndexByte(shown, '\n'); lineEnd >= len(shown)/2 {
		shown = shown[:lineEnd]
	}
	return shown + "\n", true
}

// FilePatches returns each file's inline patch under its Key, in one statement. An inline patch is sanitized text of up
// to 1 MiB, with a note in place of a binary payload.
func (s *Store) FilePatches(ctx context.Context, files []*FileDiff) (map[id.ID]string, error) {
	if err := chargeMemory(ctx, files, func(f *FileDiff) int { return f.InlineSize }); err != nil {
		return nil, err
	}
	patches := make(map[id.ID]string, len(files))
	return patches, s.eachInline(ctx, files, func(f *FileDiff, shown string) { patches[f.Key()] = shown })
}

// Patches returns each diff's inline patch, in two statements. It joins the inline patches of as many files as fit in 8
// MiB.
func (s *Store) Patches(ctx context.Context, diffs []*Diff) (map[id.ID]string, error) {
	byID := make(map[id.ID]*Diff, len(diffs))
	for _, d := range diffs {
		byID[d.ID] = d
	}
	ids := keys(diffs)
	if err := chargeMemory(ctx, ids, func(diffID id.ID) int { return byID[diffID].InlineSize }); err != nil {
		return nil, err
	}
	ends := make([]int64, len(ids))
	for i, diffID := range ids {
		ends[i] = byID[diffID].InlineEnd
	}
	files, err := db.All[FileDiff](ctx, selectFilesOf(s.db, diffs...).Column("diff_id", "patch_id", "head_size", "truncated").
		Join("JOIN unnest(?::text[], ?::bigint[]) AS shown (id, last) ON diff_id = shown.id AND position <= shown.last",
			pgdialect.Array(ids), pgdialect.Array(ends)).
		Where("?", visible(diffs...)).Order("position"))
	if err != nil {
		return nil, err
	}
	pieces := make(map[id.ID][]string, len(ids))
	if err := s.eachInline(ctx, files, func(f *FileDiff, shown string) { pieces[f.DiffID] = append(pieces[f.DiffID], shown) }); err != nil {
		return nil, err
	}
	patches := make(map[id.ID]string, len(ids))
	for _, diffID := range ids {
		if len(pieces[diffID]) == 0 && byID[diffID].InlineSize > 0 {
			return nil, errVanished
		}
		patches[diffID] = strings.Join(pieces[diffID], "")
	}
	return patches, nil
}

func (s *Store) eachInline(ctx context.Context, files []*FileDiff, use func(f *FileDiff, shown string)) error {
	var head bytes.Buffer
	return s.eachPatch(ctx, files, func(f *FileDiff) int64 { return int64(f.HeadSize) }, &head, func(f *FileDiff) {
		shown, _ := inline(head.Bytes(), f.Truncated)
		head.Reset()
		use(f, shown)
	})
}

// chargeMemory charges patches to the request's memory budget before they are read. Large patches are blobs, which the
// database's own accounting does not see.
func chargeMemory[T any](ctx context.Context, list []T, size func(T) int) error {
	total := 0
	for _, entry := range list {
		total += size(entry)
	}
	return memlimit.Spend(ctx, total)
}
