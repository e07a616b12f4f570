// Package keyset reads lists by keyset, so that a page costs the same anywhere in
// a list, and adding or deleting entries never makes a reader skip or repeat another.
package keyset

import (
	"context"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/base/fault"
)

// Page sizes.
const (
	DefaultSize = 50
	MaxSize     = 200
)

// Cursor is an opaque place in a list, or "" for none.
type Cursor string

// Listed is embedded by a record that can be paged.
type Listed struct {
	Position int64 `bun:",nullzero"`
	// micros is its time in the list that it was read from, if that is ordered by one.
	micros string
}

const cursorPrefix = "p"

// Cursor returns the record's place in the list that it was read from.
func (l Listed) Cursor() Cursor {
	return Cursor(strings.TrimSuffix(cursorPrefix+strconv.FormatInt(l.Position, 36)+timeMark+l.micros, timeMark))
}

// position reads a cursor, and is 0 for none.
func (c Cursor) position(field string) (int64, error) {
	if c == "" {
		return 0, nil
	}
	digits, ok := strings.CutPrefix(string(c), cursorPrefix)
	position, err := strconv.ParseInt(digits, 36, 64)
	if !ok || err != nil || position < 1 {
		return 0, errNotACursor(field)
	}
	return position, nil
}

func errNotACursor(field string) error {
	return fault.Invalid(field, "is not a cursor of this list; pass one from its pageInfo or edges")
}

// Entry is a record that knows its place.
type Entry interface{ Cursor() Cursor }

// Request says which part of a list to read: Size entries between the cursors,
// from the start of that range or from its end.
type Request struct {
	Size          int
	After, Before Cursor
	FromEnd       bool
}

// Check refuses a size out of bounds.
func (r Request) Check() error {
	field := "first"
	if r.FromEnd {
		field = "last"
	}
	if r.Size > MaxSize {
		return fault.Limit(field, "a page holds at most %d entries; follow its cursor for more", MaxSize)
	}
	return fault.Range(field, r.Size, 0, MaxSize)
}

// Page is a part of a list.
type Page[T Entry] struct {
	Nodes []*T
	Info  Info
	// Total counts the whole list. It queries only when it is called.
	Total func(context.Context) (int, error)
}

// Entries returns the nodes to code that does not know their type.
func (p *Page[T]) Entries() any { return p.Nodes }

// Info says where a page stands in its list.
type Info struct {
	HasNextPage, HasPreviousPage bool
	StartCursor, EndCursor       Cursor
}

// Cut makes a page from rows that were read with a limit of r.Size+1.
func Cut[T Entry](rows []*T, r Request) *Page[T] {
	p := &Page[T]{Nodes: rows, Info: Info{HasPreviousPage: r.After != "", HasNextPage: r.Before != ""}}
	if len(rows) > r.Size {
		if r.FromEnd {
			p.Nodes, p.Info.HasPreviousPage = rows[1:], true
		} else {
			p.Nodes, p.Info.HasNextPage = rows[:r.Size], true
		}
	}
	if n := len(p.Nodes); n > 0 {
		p.Info.StartCursor, p.Info.EndCursor = (*p.Nodes[0]).Cursor(), (*p.Nodes[n-1]).Cursor()
	}
	return p
}
