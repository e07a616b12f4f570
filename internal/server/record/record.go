// Package record has what all stored records share: their ids, and their positions in lists. It needs no database.
package record

import "github.com/errand/errand/internal/base/id"

// Row is embedded by every record that belongs to a workspace.
type Row struct {
	ID          id.ID `bun:",pk" json:"id"`
	WorkspaceID id.ID `json:"-"`
}

// NewRow returns a Row with a new id.
func NewRow(kind id.Kind, workspaceID id.ID) Row {
	return Row{ID: id.New(kind), WorkspaceID: workspaceID}
}

// Key returns the record's id.
func (r Row) Key() id.ID { return r.ID }

// Keyed is a record with an id.
type Keyed interface{ Key() id.ID }
