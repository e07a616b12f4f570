// Package document keeps Markdown text with every version of it.
// Its callers decide who may read and change a document.
package document

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

// Document is the instructions of a task or a bot.
type Document struct {
	record.Row
	OwnerID          id.ID
	Title            *string
	LatestVersion    int `bun:"current_version"`
	CurrentVersionID id.ID
	CreatedByID      id.ID
	CreatedAt        time.Time
	UpdatedAt        time.Time
}

// Version is one past or present state of a document. It never changes.
type Version struct {
	bun.BaseModel `bun:"table:document_versions"`
	record.Row
	record.Listed
	DocumentID  id.ID
	Version     int
	Content     string
	Summary     *string
	UpdatedByID id.ID
	CreatedAt   time.Time
}

// Edit is a document's new text.
type Edit struct {
	Content string
	Summary string
	// Title replaces the title unless it is nil.
	Title *string
	// BaseVersion, unless it is nil, must be the document's latest version, or the edit is a conflict.
	BaseVersion *int
}

// New describes a document to create. The caller chooses the ids, so that other records can name them.
type New struct {
	ID, VersionID id.ID
	WorkspaceID   id.ID
	// OwnerID is the task or the bot.
	OwnerID, AuthorID id.ID
	Content           string
}

// Create writes a new document with its version 1.
func Create(tx *db.Tx, in New) {
	d := &Document{Row: record.Row{ID: in.ID, WorkspaceID: in.WorkspaceID}, OwnerID: in.OwnerID, CreatedByID: in.AuthorID, CreatedAt: tx.Now}
	first := d.advance(in.VersionID, tx.Now, in.AuthorID, in.Content, "")
	tx.Queue(db.Insert(d), db.Insert(first))
}

// Update applies an edit and reports whether it changed anything.
func Update(ctx context.Context, tx *db.Tx, documentID, authorID id.ID, edit Edit) (d *Document, changed bool, err error) {
	err = fault.First(
		text.CheckBody("content", edit.Content),
		text.CheckLine("summary", edit.Summary),
		text.CheckLine("title", text.Of(edit.Title)))
	if err != nil {
		return nil, false, err
	}
	d = &Document{}
	if err := tx.NewSelect().Model(d).Where("id = ?", documentID).For("NO KEY UPDATE").Scan(ctx); err != nil {
		return nil, false, err
	}
	current, err := Current(ctx, tx, d.ID)
	if err != nil {
		return nil, false, err
	}
	// It is not a conflict if the version after the base came from this same edit, which is being resent.
	repeated := current.UpdatedByID == authorID && current.Content == edit.Content
	if base := edit.BaseVersion; base != nil && *base != d.LatestVersion && (!repeated || *base != d.LatestVersion-1) {
		return nil, false, fault.New(fault.CodeConflict, "baseVersion",
			"the document is at version %d, not %d; merge that version into your text and save again", d.LatestVersion, *base)
	}

	if edit.Title != nil && *edit.Title != text.Of(d.Title) {
		d.Title, d.UpdatedAt, changed = text.OrNil(*edit.Title), tx.Now, true
	}
	if edit.Content != current.Content {
		if _, err := tx.NewInsert().Model(d.advance(id.New(id.DocumentVersion), tx.Now, authorID, edit.Content, edit.Summary)).Exec(ctx); err != nil {
			return nil, false, err
		}
		changed = true
	}
	if changed {
		_, err = tx.NewUpdate().Model(d).WherePK().Exec(ctx)
	}
	return d, changed, err
}

// advance makes the next version the current one, and returns it to be stored.
func (d *Document) advance(versionID id.ID, now time.Time, authorID id.ID, content, summary string) *Version {
	v := &Version{
		Row: record.Row{ID: versionID, WorkspaceID: d.WorkspaceID}, DocumentID: d.ID, Version: d.LatestVersion + 1,
		Content: content, Summary: text.OrNil(summary), UpdatedByID: authorID, CreatedAt: now,
	}
	d.LatestVersion, d.CurrentVersionID, d.UpdatedAt = v.Version, v.ID, now
	return v
}

// Current returns a document's latest version.
func Current(ctx context.Context, conn bun.IDB, documentID id.ID) (*Version, error) {
	v := &Version{}
	err := conn.NewSelect().Model(v).Where("id = (SELECT current_version_id FROM documents WHERE id = ?)", documentID).Scan(ctx)
	return v, err
}
