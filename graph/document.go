package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/record"
)

func (r queryResolver) Document(ctx context.Context, documentID id.ID) (*document.Document, error) {
	return loadOne(ctx, documentID, r.tasks.Documents.Documents)
}

func (r mutationResolver) UpdateDocument(ctx context.Context, documentID id.ID, input document.Edit) (*model.DocumentPayload, error) {
	d, err := r.tasks.EditDocument(ctx, documentID, input)
	return &model.DocumentPayload{Document: d}, err
}

func (r mutationResolver) RestoreDocumentVersion(ctx context.Context, documentID id.ID, version int) (*model.DocumentPayload, error) {
	d, err := r.tasks.RestoreDocument(ctx, documentID, version)
	return &model.DocumentPayload{Document: d}, err
}

func (r documentResolver) Owner(ctx context.Context, d *document.Document) (model.DocumentOwner, error) {
	return loader.Load(ctx, d, func(d *document.Document) id.ID { return d.OwnerID }, r.links.Owners)
}

func (r documentResolver) CreatedBy(ctx context.Context, d *document.Document) (model.Actor, error) {
	return loader.Load(ctx, d, func(d *document.Document) id.ID { return d.CreatedByID }, r.links.Actors)
}

func (r documentResolver) CurrentVersion(ctx context.Context, d *document.Document) (*document.Version, error) {
	return loader.Load(ctx, d, func(d *document.Document) id.ID { return d.CurrentVersionID }, r.tasks.Documents.Versions)
}

func (r documentResolver) Version(ctx context.Context, d *document.Document, number int) (*document.Version, error) {
	return loadByParent(ctx, d, func(ctx context.Context, documentIDs []id.ID) (map[id.ID]*document.Version, error) {
		return r.tasks.Documents.Numbered(ctx, documentIDs, number)
	})
}

func (r documentResolver) Versions(
	ctx context.Context, d *document.Document, first int, after *record.Cursor,
) (*model.DocumentVersionConnection, error) {
	return loadPageByParent(ctx, d, forward(first, after), r.tasks.Documents.Histories)
}

func (r documentResolver) Patch(ctx context.Context, d *document.Document, from, to int) (string, error) {
	patch, err := loadByParent(ctx, d, func(ctx context.Context, documentIDs []id.ID) (map[id.ID]document.Patch, error) {
		return r.tasks.Documents.Patches(ctx, documentIDs, from, to)
	})
	if err != nil {
		return "", err
	}
	return patch.Unified()
}

func (r versionResolver) UpdatedBy(ctx context.Context, v *document.Version) (model.Actor, error) {
	return loader.Load(ctx, v, func(v *document.Version) id.ID { return v.UpdatedByID }, r.links.Actors)
}
