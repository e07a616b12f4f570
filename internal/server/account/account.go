// Package account manages workspaces and those who act in them: people, bots and their runners, and their tokens.
package account

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

// Service holds the use cases. Each checks its caller.
type Service struct {
	db                                *db.DB
	guard                             safehttp.Guard
	audit                             audit.Log
	signInKey, endpointKey, secretKey auth.Key
}

// NewService returns the service for one installation.
func NewService(database *db.DB, events *eventlog.Log, key auth.Key, guard safehttp.Guard) *Service {
	return &Service{
		db: database, guard: guard, audit: audit.Log{DB: database, Events: events},
		signInKey: key.For("sign-in"), endpointKey: key.For(auth.EndpointSecrets), secretKey: key.For("token secret"),
	}
}

// inWorkspace returns records of the caller's workspace by id. narrow may restrict the query further.
func inWorkspace[T record.Keyed](
	ctx context.Context, s *Service, ids []id.ID, narrow func(*bun.SelectQuery, auth.Caller),
) (map[id.ID]*T, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	q := db.Select[T](s.db, caller.WorkspaceID)
	if narrow != nil {
		narrow(q, caller)
	}
	return db.ByID[T](ctx, q, ids)
}

// ownBot restricts a calling bot to the rows whose column holds its own id.
func ownBot(column string) func(*bun.SelectQuery, auth.Caller) {
	return func(q *bun.SelectQuery, caller auth.Caller) {
		if caller.IsBot() {
			q.Where("? = ?", bun.Ident(column), caller.ActorID)
		}
	}
}

// visibleBots is ownBot for a column of bots' ids, which a token's scope restricts too.
func visibleBots(column string) func(*bun.SelectQuery, auth.Caller) {
	return func(q *bun.SelectQuery, caller auth.Caller) {
		ownBot(column)(q, caller)
		if botIDs := caller.Scope.BotIDs(); botIDs != nil {
			q.Where("? IN (?)", bun.Ident(column), bun.List(botIDs))
		}
	}
}
