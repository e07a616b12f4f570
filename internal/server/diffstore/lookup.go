package diffstore

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
)

// Between returns one of a session's diffs between two snapshots, or nil.
func (s *Store) Between(ctx context.Context, sessionID id.ID, fromRef, toRef string) (*Diff, error) {
	return db.One[Diff](ctx, s.db.NewSelect().Model((*Diff)(nil)).
		Where("session_id = ? AND from_ref = ? AND to_ref = ?", sessionID, fromRef, toRef).Order("id DESC").Limit(1))
}

// HasFile reports whether one of a session's diffs ends at a snapshot and has a file with exactly that path.
func (s *Store) HasFile(ctx context.Context, sessionID id.ID, toRef, path string) (bool, error) {
	files, err := s.fileIn(ctx, path, "session_id = ? AND to_ref = ?", sessionID, toRef)
	return len(files) > 0, err
}

// FileIn returns the file that has exactly that path, under the id of each of the diffs that has one.
func (s *Store) FileIn(ctx context.Context, diffIDs []id.ID, path string) (map[id.ID]*FileDiff, error) {
	if len(diffIDs) == 0 {
		return nil, nil
	}
	return s.fileIn(ctx, path, "id IN (?)", bun.List(diffIDs))
}

// fileIn is FileIn for the diffs that meet an SQL condition.
func (s *Store) fileIn(ctx context.Context, path, condition string, args ...any) (map[id.ID]*FileDiff, error) {
	diffs, err := db.All[Diff](ctx, s.db.NewSelect().Model((*Diff)(nil)).Column("id", "base_id").Where(condition, args...))
	if len(diffs) == 0 {
		return nil, err
	}
	files, err := db.All[FileDiff](ctx, withPath(selectFilesOf(s.db, diffs...), path).Where("diff_id IN (?)", bun.List(keys(diffs))))
	byDiff := make(map[id.ID]*FileDiff, len(files))
	for _, f := range files {
		byDiff[f.DiffID] = f
	}
	return byDiff, err
}

func withPath(q *bun.SelectQuery, path string) *bun.SelectQuery {
	return q.Where("left(path, 500) = left(?0, 500) AND path = ?0", path) // The index has only the start of a path.
}

// IsEmpty reports whether the patch, which may be nil, changes no file.
func (p *Prepared) IsEmpty() bool { return p == nil || len(p.files) == 0 }
