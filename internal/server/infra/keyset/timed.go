package keyset

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

// Timed describes a time column by which records can be listed, latest first. Records with equal times are ordered by
// position.
type Timed[T any] struct {
	Column string
	Of     func(*T) (*record.Listed, time.Time)
}

// ReadLatest is like Read, but orders by a time and pages only forwards. A record whose time advances meanwhile can be
// missed, but not repeated. In a reversed list it can be repeated, but not missed.
func ReadLatest[T Entry](ctx context.Context, q *bun.SelectQuery, by Timed[T], r Request) (*Page[T], error) {
	position, at, err := r.After.PositionAndTime("after")
	if err = fault.First(r.Check(), err); err != nil {
		return nil, err
	}
	direction, past := bun.Safe("DESC"), bun.Safe("<")
	if r.Reversed {
		direction, past = "ASC", ">"
	}
	window := q.Clone().OrderExpr("?TableAlias.?0 ?1, ?TableAlias.position ?1", bun.Ident(by.Column), direction).Limit(int64(r.Size) + 1)
	if position != 0 {
		window.Where("(?TableAlias.?, ?TableAlias.position) ? (?, ?)", bun.Ident(by.Column), past, at, position)
	}
	rows, err := db.All[T](ctx, window)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		listed, at := by.Of(row)
		listed.SetSortTime(at)
	}
	return finish(rows, r, total(q)), nil
}
