package diffstore

import (
	"context"
	"database/sql/driver"
	"slices"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
)

const maxOmitted = 1000

// OmittedPath is a path that may have changed but is in no snapshot. When it is matched against excludes, a trailing
// slash marks a folder.
type OmittedPath struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

type omittedPaths []*OmittedPath

func (o omittedPaths) Value() (driver.Value, error) { return db.ValueJSON([]*OmittedPath(o)) }
func (o *omittedPaths) Scan(src any) error          { return db.ScanJSON(src, (*[]*OmittedPath)(o)) }

func sanitizeOmitted(reported []*OmittedPath) omittedPaths {
	sanitized := make(omittedPaths, min(len(reported), maxOmitted))
	for i := range sanitized {
		sanitized[i] = &OmittedPath{Path: text.SanitizeLine(reported[i].Path), Reason: text.SanitizeLine(reported[i].Reason)}
	}
	return sanitized
}

// Omitted returns the paths that each diff's snapshots left out, except those that its excludes match. It takes one
// statement.
func (s *Store) Omitted(ctx context.Context, diffs []*Diff) (map[id.ID][]*OmittedPath, error) {
	type row struct {
		ID      id.ID
		Omitted omittedPaths
	}
	rows, err := db.All[row](ctx, s.db.NewSelect().Table("diffs").Column("id", "omitted").Where("id IN (?)", bun.List(keys(diffs))))
	lists := make(map[id.ID][]*OmittedPath, len(rows))
	for _, r := range rows {
		lists[r.ID] = slices.DeleteFunc(r.Omitted, func(o *OmittedPath) bool { return diffs[0].filter.match(o.Path) })
	}
	return lists, err
}
