package keyset

import (
	"context"
	"slices"
	"sync"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
)

// Order is the direction of a list.
type Order bool

// The orders.
const (
	OldestFirst Order = false
	NewestFirst Order = true
)

// Parent describes the column by which records belong to a parent.
type Parent[T any] struct {
	Column string
	Of     func(*T) id.ID
}

// Read returns one page of what q selects.
func Read[T Entry](ctx context.Context, q *bun.SelectQuery, order Order, r Request) (*Page[T], error) {
	window, _, err := narrow(q, order, r)
	if err != nil {
		return nil, err
	}
	rows, err := db.All[T](ctx, window)
	if err != nil {
		return nil, err
	}
	return finish(rows, r, total(q)), nil
}

func total(q *bun.SelectQuery) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) {
		n, err := q.Clone().Count(ctx)
		return int(n), err
	}
}

// ReadEach returns the same page of each parent's list, in one statement. All their totals take one more statement.
func ReadEach[T Entry](
	ctx context.Context, q *bun.SelectQuery, parent Parent[T], parents []id.ID, order Order, r Request,
) (map[id.ID]*Page[T], error) {
	window, direction, err := narrow(q, order, r)
	if err != nil {
		return nil, err
	}
	window.Where("?TableAlias.? = parent.id", bun.Ident(parent.Column))
	lists, err := db.Grouped(ctx, q.NewSelect().
		ColumnExpr("listed.*").
		TableExpr("unnest(?::text[]) AS parent (id), LATERAL (?) AS listed", pgdialect.Array(parents), window).
		OrderExpr("listed.position "+direction), parent.Of)
	if err != nil {
		return nil, err
	}

	totals := sync.OnceValues(func() (map[id.ID]int, error) { return countEach(ctx, q, parent.Column, parents) })
	pages := make(map[id.ID]*Page[T], len(parents))
	for _, key := range parents {
		pages[key] = finish(lists[key], r, func(context.Context) (int, error) {
			counts, err := totals()
			return counts[key], err
		})
	}
	return pages, nil
}

// narrow returns a copy of q that reads the requested rows and one more, and the direction in which it reads.
func narrow(q *bun.SelectQuery, order Order, r Request) (*bun.SelectQuery, string, error) {
	low, afterErr := r.After.Position("after")
	high, beforeErr := r.Before.Position("before")
	if err := fault.First(r.Check(), afterErr, beforeErr); err != nil {
		return nil, "", err
	}
	if r.Reversed {
		order = !order
	}
	if order == NewestFirst {
		low, high = high, low
	}
	q = q.Clone()
	if low != 0 {
		q.Where("?TableAlias.position > ?", low)
	}
	if high != 0 {
		q.Where("?TableAlias.position < ?", high)
	}
	direction := "ASC"
	if (order == NewestFirst) != r.FromEnd {
		direction = "DESC"
	}
	return q.OrderExpr("?TableAlias.position " + direction).Limit(int64(r.Size) + 1), direction, nil
}

func finish[T Entry](rows []*T, r Request, total func(context.Context) (int, error)) *Page[T] {
	if r.FromEnd {
		slices.Reverse(rows)
	}
	p := Cut(rows, r)
	p.Total = total
	return p
}

func countEach(ctx context.Context, q *bun.SelectQuery, column string, parents []id.ID) (map[id.ID]int, error) {
	type count struct {
		Parent id.ID
		N      int
	}
	rows, err := db.All[count](ctx, q.Clone().
		ColumnExpr("?TableAlias.? AS parent, count(*) AS n", bun.Ident(column)).
		Where("?TableAlias.? IN (?)", bun.Ident(column), bun.List(parents)).
		GroupExpr("1"))
	counts := make(map[id.ID]int, len(rows))
	for _, row := range rows {
		counts[row.Parent] = row.N
	}
	return counts, err
}
