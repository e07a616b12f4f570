package diffstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
)

// A revision is a diff that is stored as what sets it apart from an earlier one, so that a small change to a long session
// costs little. The revisions of one whole diff, their base, are numbered from 1, and each revises the one before.

// Revision says how a new diff follows from an earlier one. Its patch's files replace those of the same paths.
type Revision struct {
	// ToRef is the snapshot at which the earlier diff ends.
	ToRef string
	// DroppedPaths are no longer in the diff.
	DroppedPaths []string
}

// fileRevision is what a path has been since a revision.
type fileRevision struct {
	BaseID   id.ID
	Revision int
	FileDiff
}

const fileColumns = "path, old_path, change, additions, deletions, is_binary, patch_id, size, head_size, inline_size, truncated"

// revisedFilesSQL selects the files of the diff d, which may be a revision, that meet the condition %[1]s.
const revisedFilesSQL = `SELECT ` + fileColumns + `, position AS base_position FROM file_diffs AS file
		WHERE diff_id = coalesce(d.base_id, d.id) AND (%[1]s) AND NOT EXISTS (` + laterRevisionSQL + `)
	UNION ALL SELECT ` + fileColumns + `, 0 FROM file_revisions AS file
		WHERE base_id = d.base_id AND revision <= d.revision AND patch_id IS NOT NULL AND (%[1]s)
		AND NOT EXISTS (` + laterRevisionSQL + ` AND later.revision > file.revision)`

const laterRevisionSQL = `SELECT FROM file_revisions AS later
	WHERE later.base_id = d.base_id AND left(later.path, 500) = left(file.path, 500) AND later.path = file.path AND later.revision <= d.revision`

// selectFilesOf is selectFiles for diffs that may be revisions. The query must still be narrowed to the diffs.
func selectFilesOf(conn bun.IDB, diffs ...*Diff) *bun.SelectQuery {
	revisions := keys(slices.DeleteFunc(slices.Clone(diffs), func(d *Diff) bool { return d.BaseID == "" }))
	if len(revisions) == 0 {
		return selectFiles(conn)
	}
	return selectFiles(conn).ModelTableExpr(`(SELECT diff_id, position, `+fileColumns+` FROM file_diffs
		UNION ALL SELECT d.id, row_number() OVER (PARTITION BY d.id ORDER BY path, base_position)::integer, `+qualified("file", fileColumns)+`
		FROM diffs AS d, LATERAL (`+fmt.Sprintf(revisedFilesSQL, "true")+`) AS file WHERE d.id IN (?)) AS file_diff`, bun.List(revisions))
}

func qualified(table, columns string) string {
	return table + "." + strings.ReplaceAll(columns, ", ", ", "+table+".")
}

// Revise is Add for a diff that follows from earlierID, which must be the latest of its revisions. If the two do not fit together,
// the error names the given field, and the caller can still add the whole diff.
func (s *Store) Revise(ctx context.Context, tx *db.Tx, n NewDiff, earlierID id.ID, r Revision, field string) error {
	p, err := n.lock(ctx, tx)
	if err != nil {
		return err
	}
	d := n.newDiff()
	earlier, err := db.One[Diff](ctx, tx.NewSelect().Model((*Diff)(nil)).Where("id = ? AND session_id = ?", earlierID, n.SessionID))
	if err != nil {
		return err
	}
	if earlier == nil || earlier.FromRef != d.FromRef || earlier.ToRef != text.SanitizeLine(r.ToRef) {
		return fault.Invalid(field, "does not name the snapshots of the session's diff; send the whole diff instead")
	}
	replaced, err := replacedFiles(ctx, tx, earlier, pathsOf(p, r), field)
	if err != nil {
		return err
	}
	if d.follow(earlier, replaced, p.files); d.FileCount > maxFiles {
		return fault.Limit(field, "takes the diff past the limit of 250,000 files; add generated folders to .gitignore")
	}
	if err := n.insert(ctx, tx, d); err != nil {
		return err
	}
	err = s.addFiles(ctx, tx, p, func(files []*FileDiff) error {
		rows := make([]fileRevision, len(files))
		for i, f := range files {
			rows[i] = fileRevision{BaseID: d.BaseID, Revision: d.Revision, FileDiff: *f}
			delete(replaced, f.Path)
		}
		_, err := tx.NewInsert().Model(&rows).ExcludeColumn("diff_id", "position").Returning("NULL").Exec(ctx)
		return err
	})
	if err == nil && len(replaced) > 0 {
		tx.Queue(db.SQL("INSERT INTO file_revisions (base_id, revision, path) SELECT $1, $2, unnest($3::text[])",
			d.BaseID, d.Revision, slices.Sorted(maps.Keys(replaced))))
	}
	return err
}

// pathsOf returns all the paths that a revision decides anew.
func pathsOf(p *Prepared, r Revision) map[string]bool {
	paths := map[string]bool{}
	for _, path := range r.DroppedPaths {
		paths[text.Sanitize(path)] = true
	}
	for _, f := range p.files {
		paths[f.Path], paths[f.formerPath()] = true, true
	}
	return paths
}

// replacedFiles returns a diff's files that have one of the paths, by their own.
func replacedFiles(ctx context.Context, tx *db.Tx, d *Diff, paths map[string]bool, field string) (map[string]*FileDiff, error) {
	for path := range paths {
		if strings.ContainsRune(path, utf8.RuneError) { // Once sanitized, it may stand for several files.
			return nil, fault.Invalid(field, "cannot replace %.200q, which is not valid text; send the whole diff instead", path)
		}
	}
	var files []*FileDiff
	withEither := func(column string) string {
		return fmt.Sprintf(revisedFilesSQL, fmt.Sprintf("%[1]s IS NOT NULL AND left(%[1]s, 500) = left(wanted, 500) AND %[1]s = wanted", column))
	}
	// OFFSET 0 forces index lookups for each path, whatever the statistics say.
	err := tx.NewRaw(`SELECT file.* FROM diffs AS d, unnest(?::text[]) AS wanted,
		LATERAL (`+withEither("path")+` UNION ALL `+withEither("old_path")+` OFFSET 0) AS file WHERE d.id = ?`,
		pgdialect.Array(slices.Collect(maps.Keys(paths))), d.ID).Scan(ctx, &files)
	replaced := make(map[string]*FileDiff, len(files))
	for _, f := range files {
		if replaced[f.Path] = f; !paths[f.Path] || !paths[f.formerPath()] {
			return nil, fault.Invalid(field, "replaces only one side of the rename of %.200q to %.200q; name both", f.formerPath(), f.Path)
		}
	}
	return replaced, err
}

// follow makes d the next revision of an earlier diff, and works out its sums from that one's.
func (d *Diff) follow(earlier *Diff, replaced map[string]*FileDiff, added []*preparedFile) {
	d.BaseID, d.Revision = cmp.Or(earlier.BaseID, earlier.ID), earlier.Revision+1
	d.FileCount, d.Additions, d.Deletions = earlier.FileCount, earlier.Additions, earlier.Deletions
	d.Size, d.InlineSize, d.Truncated = earlier.Size, earlier.InlineSize, earlier.Truncated
	count := func(f *FileDiff, sign int) {
		d.FileCount, d.Additions, d.Deletions = d.FileCount+sign, d.Additions+sign*f.Additions, d.Deletions+sign*f.Deletions
		d.Size, d.InlineSize = d.Size+int64(sign)*f.Size, d.InlineSize+sign*f.InlineSize
		d.Truncated = d.Truncated || f.Truncated || d.InlineSize > maxInlineDiff
	}
	for _, f := range replaced {
		count(f, -1)
	}
	for _, f := range added {
		count(&f.FileDiff, 1)
	}
	if d.InlineEnd = int64(d.FileCount); d.Truncated {
		d.InlineEnd, d.InlineSize = 0, 0 // see needsRecount
	}
}

// needsRecount reports whether the diff is a revision whose inline patch may be cut. Finding the cut takes a pass over all of its files.
func (d *Diff) needsRecount() bool { return d.BaseID != "" && d.Truncated }
