package diffstore

import (
	"cmp"
	"context"
	"strconv"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
)

// FileChange is what happened to a file.
type FileChange string

// The changes. A copy is Added, and a file that changed its type is Modified.
const (
	Added    FileChange = "ADDED"
	Modified FileChange = "MODIFIED"
	Deleted  FileChange = "DELETED"
	Renamed  FileChange = "RENAMED"
)

// FileDiff is one file of a diff.
type FileDiff struct {
	DiffID id.ID
	record.Listed
	// Path is sanitized to valid text. The patch has the exact name.
	Path string
	// OldPath is nil unless the file was renamed.
	OldPath              *string
	Change               FileChange
	Additions, Deletions int
	IsBinary             bool
	// Truncated says whether the inline patch is cut.
	Truncated bool

	// PatchID names the stored patch, which has Size bytes.
	PatchID, Size int64
	// The inline patch is made from the first HeadSize bytes of the stored patch. InlineSize is the larger of HeadSize
	// and the inline patch's size.
	HeadSize, InlineSize int
}

// formerPath returns the file's path before the change.
func (f *FileDiff) formerPath() string { return *cmp.Or(f.OldPath, &f.Path) }

// Key identifies the file among the files of all diffs.
func (f FileDiff) Key() id.ID { return f.DiffID + "/" + id.ID(strconv.FormatInt(f.Position, 10)) }

// Files returns the same page of each diff's files, ordered by path. A non-empty typedPath keeps only the file or
// folder that it refers to; see matchingPath.
func (s *Store) Files(ctx context.Context, diffs []*Diff, typedPath string, r keyset.Request) (map[id.ID]*keyset.Page[FileDiff], error) {
	within, err := s.matchingPath(ctx, diffs, typedPath)
	if err != nil {
		return nil, err
	}
	parent := keyset.Parent[FileDiff]{Column: "diff_id", Of: func(f *FileDiff) id.ID { return f.DiffID }}
	q := selectFilesOf(s.db, diffs...).Where("?", within).Where("?", visible(diffs...))
	return keyset.ReadEach(ctx, q, parent, keys(diffs), keyset.OldestFirst, r)
}
