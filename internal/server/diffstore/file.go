package diffstore

import (
	"context"
	"path"
	"strconv"
	"strings"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/schema"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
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
	// Path is mended text. The patch has the exact name.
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
	// The inline patch is made from the first HeadSize of those, and InlineSize is the larger of the two.
	HeadSize, InlineSize int
}

// Key tells the file from all others, of any diff.
func (f FileDiff) Key() id.ID { return f.DiffID + "/" + id.ID(strconv.FormatInt(f.Position, 10)) }

// Files returns the same page of each diff's files, by path, in one statement.
// A path that is not empty narrows them as it does for Touching.
func (s *Store) Files(ctx context.Context, diffs []*Diff, path string, r keyset.Request) (map[id.ID]*keyset.Page[FileDiff], error) {
	within, err := under(path)
	if err != nil {
		return nil, err
	}
	parent := keyset.Parent[FileDiff]{Column: "diff_id", Of: func(f *FileDiff) id.ID { return f.DiffID }}
	q := selectFiles(s.db).Where("?", within).Where("?", visible(diffs...))
	return keyset.ReadEach(ctx, q, parent, keys(diffs), keyset.OldestFirst, r)
}

// Touching returns a query for the ids, in a column named id, of the diffs that hold a
// file under its old or new path, or a file in a folder. "./src/" is "src", and "." is every file.
func Touching(conn bun.IDB, path string) (*bun.SelectQuery, error) {
	within, err := under(path)
	if err != nil {
		return nil, err
	}
	return selectFiles(conn).ColumnExpr("diff_id AS id").Where("?", within), nil
}

// under is the condition that a file has a path, or is in that folder.
func under(name string) (schema.QueryAppender, error) {
	if err := text.CheckBody("path", name); err != nil {
		return nil, err
	}
	switch name = path.Clean(name); {
	case name == ".":
		return bun.Safe("true"), nil
	case path.IsAbs(name) || strings.HasPrefix(name+"/", "../"):
		return nil, fault.Invalid("path", "must be relative to the project's folder and within it, such as src/main.go")
	}
	// A folder's files sort from "name/" to "name0". The tests of left() are what the indexes can answer.
	const condition = `left(?0, 500) = left(?1, 500) AND ?0 = ?1
		OR left(?0, 500) BETWEEN left(?2, 500) AND left(?3, 500) AND ?0 >= ?2 AND ?0 < ?3`
	in := func(column bun.Ident) schema.QueryAppender {
		return bun.SafeQuery(condition, column, name, name+"/", name+"0")
	}
	return bun.SafeQuery("? OR old_path IS NOT NULL AND (?)", in("file_diff.path"), in("file_diff.old_path")), nil
}
