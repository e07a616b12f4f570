package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/record"
)

func (r queryResolver) AuditLog(ctx context.Context, first int, after *record.Cursor) (*model.AuditEntryConnection, error) {
	return model.Connect(r.audit.Page(ctx, forward(first, after)))
}

func (r auditEntryResolver) Actor(ctx context.Context, e *audit.Entry) (*account.User, error) {
	return loader.Load(ctx, e, func(e *audit.Entry) id.ID { return e.ActorID }, r.accounts.NamedUsers)
}
