package store

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

// Load adds parts to the state, in one round trip.
func (tx *Tx) Load(ctx context.Context, keys ...engine.Key) error {
	var (
		statements []db.Statement
		saves      = make([]saveFunc, len(keys))
	)
	for i, key := range keys {
		l := loaders[key.Part]
		own := l.statements(key.Of)
		own[len(own)-1], saves[i] = l.scan(own[len(own)-1])
		statements = append(statements, own...)
	}
	if err := tx.Send(ctx, statements...); err != nil {
		return err
	}
	for i, save := range saves {
		save(&tx.state, keys[i].Of)
	}
	return nil
}

// loader reads one part of the state.
type loader struct {
	part string
	// sql is set if the part's key is an id, which is then its $1. A Profile puts a subquery in place of that.
	sql string
	// statements returns what to run for a key. The last one gives the value.
	statements func(key any) []db.Statement
	scan       func(db.Statement) (db.Statement, saveFunc)
}

// saveFunc puts the result of a statement that has run into the state.
type saveFunc func(state *engine.State, key any)

// result attaches a destination to a statement, and returns the function that reads it once the statement has run.
type result[T any] func(db.Statement) (db.Statement, func() T)

func byKey[K comparable, T any](part engine.Part[K, T], as result[T], statements func(K) []db.Statement) loader {
	return loader{
		part:       string(part),
		statements: func(key any) []db.Statement { return statements(key.(K)) },
		scan: func(s db.Statement) (db.Statement, saveFunc) {
			s, value := as(s)
			return s, func(state *engine.State, key any) { part.Set(state, key.(K), value()) }
		},
	}
}

func byID[T any](part engine.Part[id.ID, T], as result[T], sql string) loader {
	l := byKey(part, as, func(key id.ID) []db.Statement { return only(sql, key) })
	l.sql = sql
	return l
}

func only(sql string, args ...any) []db.Statement { return []db.Statement{db.SQL(sql, args...)} }

// records is the result that is a list of records.
func records[T any](s db.Statement) (db.Statement, func() []*T) {
	var rows []*T
	return db.Into(&rows, s), func() []*T { return rows }
}

// record is the result that is one record, or nil.
func record[T any](s db.Statement) (db.Statement, func() *T) {
	return converted(records[T], func(rows []*T) *T {
		if len(rows) == 0 {
			return nil
		}
		return rows[0]
	})(s)
}

// value is the result that is one column of one row, or zero if there is no row.
func value[T any](s db.Statement) (db.Statement, func() T) {
	var v T
	return s.Scan(&v), func() T { return v }
}

// row is the result that is one row as a struct, or zero if there is no row.
func row[T any](s db.Statement) (db.Statement, func() T) {
	return converted(record[T], func(found *T) (v T) {
		if found != nil {
			v = *found
		}
		return v
	})(s)
}

func converted[A, B any](as result[A], convert func(A) B) result[B] {
	return func(s db.Statement) (db.Statement, func() B) {
		s, read := as(s)
		return s, func() B { return convert(read()) }
	}
}
