package keyset

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/db"
)

// timeMark comes between a cursor's position and its time.
const timeMark = "."

// Timed is a time by which records can be listed, latest first. Records with equal times keep the order of their positions.
type Timed[T any] struct {
	Column string
	Of     func(*T) (*Listed, time.Time)
}

// ReadLatest is Read in the order of a time, forwards only. A record whose time moves on meanwhile can be missed, but not repeated.
func ReadLatest[T Entry](ctx context.Context, q *bun.SelectQuery, by Timed[T], r Request) (*Page[T], error) {
	position, at, err := r.After.timed()
	if err = fault.First(r.Check(), err); err != nil {
		return nil, err
	}
	window := q.Clone().OrderExpr("?TableAlias.? DESC, ?TableAlias.position DESC", bun.Ident(by.Column)).Limit(int64(r.Size) + 1)
	if position != 0 {
		window.Where("(?TableAlias.?, ?TableAlias.position) < (?, ?)", bun.Ident(by.Column), at, position)
	}
	rows, err := db.All[T](ctx, window)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		listed, at := by.Of(row)
		listed.micros = strconv.FormatInt(at.UnixMicro(), 36)
	}
	return finish(rows, r, total(q)), nil
}

// timed reads a cursor that ReadLatest gave, whose position is 0 for none.
func (c Cursor) timed() (position int64, at time.Time, err error) {
	if c == "" {
		return 0, at, nil
	}
	place, digits, _ := strings.Cut(string(c), timeMark)
	micros, err := strconv.ParseInt(digits, 36, 64)
	if at = time.UnixMicro(micros).UTC(); err != nil || place == "" || at.Year() < 1 || at.Year() > 9999 {
		return 0, at, errNotACursor("after")
	}
	position, err = Cursor(place).position("after")
	return position, at, err
}
