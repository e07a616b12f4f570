package document

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/page"
)

// Library reads the documents that a caller may see.
type Library struct {
	db *db.DB
	// openTo selects the ids of the documents that a bot may read. A person reads all of their workspace's.
	openTo func(bot auth.Caller) *bun.SelectQuery
}

// NewLibrary returns a library in which openTo selects the ids of the documents that a bot may read.
func NewLibrary(database *db.DB, openTo func(bot auth.Caller) *bun.SelectQuery) *Library {
	return &Library{db: database, openTo: openTo}
}

func visible[T any](ctx context.Context, l *Library, documentColumn string) (*bun.SelectQuery, error) {
	caller, err := auth.From(ctx)
	q := db.Select[T](l.db, caller.WorkspaceID)
	if err == nil && caller.IsBot() {
		q.Where("? IN (?)", bun.Ident(documentColumn), l.openTo(caller))
	}
	return q, err
}

// Documents returns documents by id.
func (l *Library) Documents(ctx context.Context, ids []id.ID) (map[id.ID]*Document, error) {
	q, err := visible[Document](ctx, l, "id")
	if err != nil {
		return nil, err
	}
	return db.ByID[Document](ctx, q, ids)
}

// Versions returns versions by id.
func (l *Library) Versions(ctx context.Context, ids []id.ID) (map[id.ID]*Version, error) {
	q, err := visible[Version](ctx, l, "document_id")
	if err != nil {
		return nil, err
	}
	return db.ByID[Version](ctx, q, ids)
}

// Histories returns a page of each document's versions, newest first.
func (l *Library) Histories(ctx context.Context, documentIDs []id.ID, r page.Request) (map[id.ID]*page.Page[Version], error) {
	q, err := visible[Version](ctx, l, "document_id")
	if err != nil {
		return nil, err
	}
	parent := page.Parent[Version]{Column: "document_id", Of: func(v *Version) id.ID { return v.DocumentID }}
	return page.ReadEach(ctx, q, parent, documentIDs, page.NewestFirst, r)
}

// Numbered returns the version with this number of each document that has one.
func (l *Library) Numbered(ctx context.Context, documentIDs []id.ID, number int) (map[id.ID]*Version, error) {
	q, err := visible[Version](ctx, l, "document_id")
	if err != nil {
		return nil, err
	}
	versions, err := db.All[Version](ctx, q.Where("document_id IN (?) AND ?TableAlias.version = ?", bun.List(documentIDs), number))
	found := make(map[id.ID]*Version, len(versions))
	for _, v := range versions {
		found[v.DocumentID] = v
	}
	return found, err
}

// Patches returns each document's diff between two versions.
func (l *Library) Patches(ctx context.Context, documentIDs []id.ID, from, to int) (map[id.ID]Patch, error) {
	old, err := l.Numbered(ctx, documentIDs, from)
	if err != nil {
		return nil, err
	}
	current, err := l.Numbered(ctx, documentIDs, to)
	patches := make(map[id.ID]Patch, len(documentIDs))
	for _, documentID := range documentIDs {
		patches[documentID] = Patch{from: old[documentID], to: current[documentID]}
	}
	return patches, err
}

// NoSuchVersion is the error for a version number that a document does not have.
func NoSuchVersion(field string) error {
	return fault.New(fault.CodeNotFound, field, "the document has no such version; see its versions")
}
