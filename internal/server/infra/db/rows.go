package db

import (
	"context"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/schema"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/record"
)

// Select starts a query for the records of type T in one workspace.
func Select[T any](conn bun.IDB, workspaceID id.ID) *bun.SelectQuery {
	return conn.NewSelect().Model((*T)(nil)).Where("?TableAlias.workspace_id = ?", workspaceID)
}

// All returns what q selects.
func All[T any](ctx context.Context, q *bun.SelectQuery) ([]*T, error) {
	var rows []*T
	if err := q.Scan(ctx, &rows); err != nil {
		return nil, err
	}
	return rows, nil
}

// One returns the first record that q selects, or nil if there is none.
func One[T any](ctx context.Context, q *bun.SelectQuery) (*T, error) {
	rows, err := All[T](ctx, q.Limit(1))
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], nil
}

// ByID returns the records of q that have one of the ids.
func ByID[T record.Keyed](ctx context.Context, q *bun.SelectQuery, ids []id.ID) (map[id.ID]*T, error) {
	rows, err := All[T](ctx, q.Where("?TableAlias.id IN (?)", bun.List(ids)))
	found := make(map[id.ID]*T, len(rows))
	for _, row := range rows {
		found[(*row).Key()] = row
	}
	return found, err
}

// Grouped returns the records of q under their parents, in q's order.
func Grouped[T any](ctx context.Context, q *bun.SelectQuery, parent func(*T) id.ID) (map[id.ID][]*T, error) {
	rows, err := All[T](ctx, q)
	groups := map[id.ID][]*T{}
	for _, row := range rows {
		groups[parent(row)] = append(groups[parent(row)], row)
	}
	return groups, err
}

// Among is the condition that a column holds one of the ids that a query selects. Unlike
// IN, it looks up each row's own id, so its cost does not grow with how many those are.
func Among(ids *bun.SelectQuery, column string) schema.QueryAppender {
	return bun.SafeQuery("EXISTS (SELECT FROM (?) AS among WHERE among.id = ? OFFSET 0)", ids, bun.Ident(column))
}
