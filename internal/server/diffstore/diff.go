package diffstore

import (
	"context"
	"slices"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/schema"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
)

// Diff is what changed between two snapshots, without the files that its excludes hide.
type Diff struct {
	ID                   id.ID `bun:",pk"`
	SessionID            id.ID
	FromRef, ToRef       string
	Additions, Deletions int
	// Size is the number of bytes that WritePatch writes.
	Size int64
	// Truncated says whether the inline patch is cut.
	Truncated bool
	// Excludes are the patterns that it was read with.
	Excludes []string `bun:"-"`

	// FileCount counts the hidden files too.
	FileCount int
	// InlineEnd is the position of the last file in the inline patch, and InlineSize is the memory needed to read that
	// patch.
	InlineEnd  int64
	InlineSize int

	// BaseID is empty and Revision is 0, unless the diff is a revision.
	BaseID   id.ID `bun:",nullzero"`
	Revision int

	filter     excludes
	hidden     []byte // a bit for each position, or nil if no file is hidden
	inlineFull bool
}

// Key returns the diff's id.
func (d Diff) Key() id.ID { return d.ID }

// count adds a file to the sums. Files must come in order.
func (d *Diff) count(f *FileDiff) {
	d.Additions += f.Additions
	d.Deletions += f.Deletions
	d.Size += f.Size
	d.inlineFull = d.inlineFull || d.InlineSize+f.InlineSize > maxInlineDiff
	d.Truncated = d.Truncated || d.inlineFull || f.Truncated
	if !d.inlineFull {
		d.InlineEnd = f.Position
		d.InlineSize += f.InlineSize
	}
}

func (d *Diff) hide(f *FileDiff) {
	if d.hidden == nil {
		d.hidden = make([]byte, d.FileCount/8+1)
	}
	d.hidden[f.Position/8] |= 1 << (f.Position % 8)
}

// visible is the condition that a file of one of the diffs is not hidden.
func visible(diffs ...*Diff) schema.QueryAppender {
	cases, args := "", []any{}
	for _, d := range diffs {
		if d.hidden != nil {
			cases += " WHEN ? THEN get_bit(?::bytea, position) = 0"
			args = append(args, d.ID, d.hidden)
		}
	}
	if cases == "" {
		return bun.Safe("true")
	}
	return bun.SafeQuery("CASE diff_id"+cases+" ELSE true END", args...)
}

// Diffs returns diffs by id, without the files that gitignore-style patterns match. It takes one statement, and one
// more if there are patterns or a large revision.
//
// A file is shown or hidden whole, so what remains is still a valid patch. A renamed file is matched by its new path.
//
// Methods that take a list of diffs require all of them to have been read with the same patterns.
func (s *Store) Diffs(ctx context.Context, ids []id.ID, patterns []string) (map[id.ID]*Diff, error) {
	filter, err := parseExcludes(patterns)
	if err != nil {
		return nil, err
	}
	diffs, err := db.ByID[Diff](ctx, s.db.NewSelect().Model((*Diff)(nil)), ids)
	var recounted []*Diff
	for _, d := range diffs {
		if len(filter) > 0 || d.needsRecount() {
			*d = Diff{
				ID: d.ID, SessionID: d.SessionID, FromRef: d.FromRef, ToRef: d.ToRef, BaseID: d.BaseID, Revision: d.Revision,
				FileCount: d.FileCount, Excludes: patterns, filter: filter,
			}
			recounted = append(recounted, d)
		}
	}
	if err != nil || len(recounted) == 0 {
		return diffs, err
	}
	return diffs, s.recount(ctx, recounted, filter)
}

// recount hides the diffs' excluded files and computes the totals from the others. It keeps only one bit per
// file in memory.
func (s *Store) recount(ctx context.Context, list []*Diff, filter excludes) error {
	diffs, unseen := make(map[id.ID]*Diff, len(list)), 0
	for _, d := range list {
		diffs[d.ID], unseen = d, unseen+d.FileCount
	}
	rows, err := selectFilesOf(s.db, list...).
		Column("diff_id", "position", "path", "additions", "deletions", "size", "inline_size", "truncated").
		Where("diff_id IN (?)", bun.List(keys(list))).Order("diff_id", "position").Rows(ctx)
	if err != nil {
		return err
	}
	defer rows.Close()
	var f FileDiff
	for ; rows.Next(); unseen-- {
		err := rows.Scan(&f.DiffID, &f.Position, &f.Path, &f.Additions, &f.Deletions, &f.Size, &f.InlineSize, &f.Truncated)
		if err != nil {
			return err
		}
		if filter.match(f.Path) {
			diffs[f.DiffID].hide(&f)
		} else {
			diffs[f.DiffID].count(&f)
		}
	}
	if err := rows.Err(); err != nil || unseen == 0 {
		return err
	}
	return errVanished
}

func keys(diffs []*Diff) []id.ID {
	ids := make([]id.ID, len(diffs))
	for i, d := range diffs {
		ids[i] = d.ID
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
