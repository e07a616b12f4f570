package document

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// Library reads the documents that a caller may see.
type Library struct {
	db       *db.DB
	confined Rights
}

// Rights says what a confined caller may read, each as a query for ids. Anyone else reads all of their workspace's documents.
type Rights struct {
	// Owners selects the tasks and bots whose documents the caller may read in full.
	Owners func(bun.IDB, auth.Caller) *bun.SelectQuery
	// Given selects further single versions that the caller may read.
	Given func(bun.IDB, auth.Caller) *bun.SelectQuery
}

// NewLibrary returns the library of a database.
func NewLibrary(database *db.DB, confined Rights) *Library {
	return &Library{db: database, confined: confined}
}

func (l *Library) documents(ctx context.Context) (*bun.SelectQuery, error) {
	caller, err := auth.From(ctx)
	q := db.Select[Document](l.db, caller.WorkspaceID)
	if caller.IsConfined() {
		q.Where("?", db.Among(l.confined.Owners(l.db, caller), "document.owner_id"))
	}
	return q, err
}

func (l *Library) versions(ctx context.Context) (*bun.SelectQuery, error) {
	caller, err := auth.From(ctx)
	q := db.Select[Version](l.db, caller.WorkspaceID)
	if caller.IsConfined() {
		open, _ := l.documents(ctx)
		q.Where("? OR ?", db.Among(open.Column("id"), "version.document_id"), db.Among(l.confined.Given(l.db, caller), "version.id"))
	}
	return q, err
}

// Documents returns documents by id.
func (l *Library) Documents(ctx context.Context, ids []id.ID) (map[id.ID]*Document, error) {
	q, err := l.documents(ctx)
	if err != nil {
		return nil, err
	}
	return db.ByID[Document](ctx, q, ids)
}

// Versions returns versions by id.
func (l *Library) Versions(ctx context.Context, ids []id.ID) (map[id.ID]*Version, error) {
	q, err := l.versions(ctx)
	if err != nil {
		return nil, err
	}
	return db.ByID[Version](ctx, q, ids)
}

// Histories returns a page of each document's versions, newest first.
func (l *Library) Histories(ctx context.Context, documentIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[Version], error) {
	q, err := l.versions(ctx)
	if err != nil {
		return nil, err
	}
	parent := keyset.Parent[Version]{Column: "document_id", Of: func(v *Version) id.ID { return v.DocumentID }}
	return keyset.ReadEach(ctx, q, parent, documentIDs, keyset.NewestFirst, r)
}

// Numbered returns the version with this number of each document that has one.
func (l *Library) Numbered(ctx context.Context, documentIDs []id.ID, number int) (map[id.ID]*Version, error) {
	q, err := l.versions(ctx)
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
