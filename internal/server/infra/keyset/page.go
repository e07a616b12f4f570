// Package keyset implements keyset pagination. A page costs the same anywhere in a list, and adding or deleting entries
// never makes a reader skip or repeat another entry.
package keyset

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/record"
)

// Page sizes.
const (
	DefaultSize = 50
	MaxSize     = 200
)

// Entry is a record that has a cursor.
type Entry interface{ Cursor() record.Cursor }

// Request says which part of a list to read: Size entries between the cursors,
// from the start of that range or from its end.
type Request struct {
	Size          int
	After, Before record.Cursor
	FromEnd       bool
	// Reversed turns the list's own order around.
	Reversed bool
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

// Info describes a page's position in its list.
type Info struct {
	HasNextPage, HasPreviousPage bool
	StartCursor, EndCursor       record.Cursor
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
