package query

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
)

// visible starts a query that is limited to the records of a scope that the caller may see.
func (s *Reader) visible(ctx context.Context, of scope) (*bun.SelectQuery, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	return of(s.db, caller), nil
}

// where narrows a scope, unless the value is empty.
func where[V comparable](of scope, column string, value V) scope {
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		var none V
		if value == none {
			return of(conn, caller)
		}
		return of(conn, caller).Where("?TableAlias.? = ?", bun.Ident(column), value)
	}
}

// whereIn narrows a scope, unless there are no values.
func whereIn[V any](of scope, column string, values []V) scope {
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		if len(values) == 0 {
			return of(conn, caller)
		}
		return of(conn, caller).Where("?TableAlias.? IN (?)", bun.Ident(column), bun.List(values))
	}
}

// during narrows a scope to the records whose time is in [since, until). Either may be nil.
func during(of scope, column string, since, until *time.Time) scope {
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		q := of(conn, caller)
		if since != nil {
			q.Where("?TableAlias.? >= ?", bun.Ident(column), since)
		}
		if until != nil {
			q.Where("?TableAlias.? < ?", bun.Ident(column), until)
		}
		return q
	}
}

func byID[T record.Keyed](ctx context.Context, s *Reader, of scope, ids []id.ID) (map[id.ID]*T, error) {
	q, err := s.visible(ctx, of)
	if err != nil {
		return nil, err
	}
	return db.ByID[T](ctx, q, ids)
}

// oneEach returns one of a scope's records for each parent. If a parent has several, it returns the last in the scope's
// order.
func oneEach[T any](ctx context.Context, s *Reader, of scope, parent func(*T) id.ID) (map[id.ID]*T, error) {
	q, err := s.visible(ctx, of)
	if err != nil {
		return nil, err
	}
	rows, err := db.All[T](ctx, q)
	found := make(map[id.ID]*T, len(rows))
	for _, row := range rows {
		found[parent(row)] = row
	}
	return found, err
}

// textsOf returns one text column of each of a scope's records. It is for a column that may be too long to read with
// the rest.
func textsOf(ctx context.Context, s *Reader, of scope, column string, ids []id.ID) (map[id.ID]string, error) {
	q, err := s.visible(ctx, whereIn(of, "id", ids))
	if err != nil {
		return nil, err
	}
	rows, err := db.All[struct {
		ID   id.ID
		Text string
	}](ctx, q.Column("id").ColumnExpr("? AS text", bun.Ident(column)))
	texts := make(map[id.ID]string, len(rows))
	for _, row := range rows {
		texts[row.ID] = row.Text
	}
	return texts, err
}

func list[T keyset.Entry](ctx context.Context, s *Reader, of scope, order keyset.Order, r keyset.Request) (*keyset.Page[T], error) {
	q, err := s.visible(ctx, of)
	if err != nil {
		return nil, err
	}
	return keyset.Read[T](ctx, q, order, r)
}

func listLatest[T keyset.Entry](ctx context.Context, s *Reader, of scope, by keyset.Timed[T], r keyset.Request) (*keyset.Page[T], error) {
	q, err := s.visible(ctx, of)
	if err != nil {
		return nil, err
	}
	return keyset.ReadLatest(ctx, q, by, r)
}

func listEach[T keyset.Entry](
	ctx context.Context, s *Reader, of scope, parent keyset.Parent[T], parents []id.ID, order keyset.Order, r keyset.Request,
) (map[id.ID]*keyset.Page[T], error) {
	q, err := s.visible(ctx, of)
	if err != nil {
		return nil, err
	}
	return keyset.ReadEach(ctx, q, parent, parents, order, r)
}
