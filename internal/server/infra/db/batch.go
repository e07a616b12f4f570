package db

import (
	"context"
	"reflect"

	"github.com/jackc/pgx/v5"

	"github.com/errand/errand/internal/base/id"
)

// Statement is SQL with parameters ($1, $2, …). Unlike a query built with bun, it is prepared once for each
// connection, and several can share a round trip. Use it on hot paths, where one plan suits all the values.
type Statement struct {
	sql  string
	args []any
	// scan, if set, is called for each row of the result.
	scan func(row pgx.Rows) error
}

// Sender runs statements: a DB or a Tx.
type Sender interface {
	// Send runs the statements in order, in one round trip. It stops at the first that fails.
	Send(ctx context.Context, statements ...Statement) error
}

// SQL returns a statement. Never put a value into its text: each distinct text is prepared separately.
func SQL(sql string, args ...any) Statement {
	for i, arg := range args {
		switch arg := arg.(type) { // Behind a pooler, pgx does not learn the parameters' types, and needs plain ones.
		case id.ID:
			args[i] = string(arg)
		case []id.ID:
			ids := make([]string, len(arg))
			for j := range arg {
				ids[j] = string(arg[j])
			}
			args[i] = ids //nolint:gosec // i ranges over args
		}
	}
	return Statement{sql: sql, args: args}
}

// Scan returns the statement with destinations for the columns of its one row. Without a row they stay as they are.
func (s Statement) Scan(dest ...any) Statement {
	s.scan = func(row pgx.Rows) error { return row.Scan(dest...) }
	return s
}

// Into returns the statement with a slice that its rows are appended to. Columns match fields as they do in bun.
func Into[T any](rows *[]*T, s Statement) Statement {
	table := tableOf[T]()
	var (
		record      reflect.Value
		scans, dest []any
	)
	s.scan = func(row pgx.Rows) error {
		if scans == nil {
			scans, dest = make([]any, len(row.FieldDescriptions())), make([]any, len(row.FieldDescriptions()))
		}
		for i, raw := range row.RawValues() {
			if dest[i] = nil; raw == nil {
				continue // A new record's fields are zero already, and most columns of a wide row are NULL.
			}
			if field := table.FieldMap[row.FieldDescriptions()[i].Name]; scans[i] == nil && field != nil {
				scans[i] = scanFunc(func(src any) error { return field.ScanValue(record, src) })
			}
			dest[i] = scans[i]
		}
		*rows = append(*rows, new(T))
		record = reflect.ValueOf((*rows)[len(*rows)-1]).Elem()
		return row.Scan(dest...)
	}
	return s
}

// Query runs a statement and returns its rows as records.
func Query[T any](ctx context.Context, conn Sender, s Statement) ([]*T, error) {
	var rows []*T
	if err := conn.Send(ctx, Into(&rows, s)); err != nil {
		return nil, err
	}
	return rows, nil
}

// scanFunc adapts a function to sql.Scanner.
type scanFunc func(src any) error

func (f scanFunc) Scan(src any) error { return f(src) }

// Send implements Sender. The statements run in one implicit transaction.
func (d *DB) Send(ctx context.Context, statements ...Statement) error {
	pooled, err := d.DB.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer pooled.Close()
	return pooled.Raw(func(raw any) error { return raw.(*conn).send(ctx, statements...) })
}
