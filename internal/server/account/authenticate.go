package account

import (
	"context"
	"strings"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// usedPrecision keeps a busy token from costing a write for each request.
const usedPrecision = time.Minute

// bearer is a token that works, with the present role of its holder.
type bearer struct {
	ID, WorkspaceID, ActorID id.ID
	Role                     auth.Role
	LastUsedAt               time.Time
}

func (b *bearer) caller() auth.Caller {
	return auth.Caller{WorkspaceID: b.WorkspaceID, ActorID: b.ActorID, Role: b.Role, CredentialID: b.ID}
}

func (s *Service) bearers() *bun.SelectQuery {
	return s.db.NewSelect().
		ColumnExpr("t.id, t.workspace_id, t.actor_id, t.last_used_at, u.role").
		TableExpr("tokens AS t").
		Join("LEFT JOIN users AS u ON u.id = t.actor_id AND u.removed_at IS NULL").
		Where("t.kind = ? OR u.id IS NOT NULL", botToken).
		Where("t.kind <> ?", linkToken).
		Where("t.expires_at IS NULL OR t.expires_at > ?", s.db.Now())
}

// Authenticate returns the caller that an API token or a sign-in's JWT stands for.
func (s *Service) Authenticate(ctx context.Context, secret string) (auth.Caller, error) {
	q := s.bearers()
	if strings.HasPrefix(secret, secretPrefix) {
		q.Where("t.secret_hash = ?", hashSecret(secret))
	} else {
		q.Where("t.id = ? AND t.kind = ?", s.signInID(secret), signInToken)
	}
	b, err := db.One[bearer](db.Often(ctx), q)
	if err != nil {
		return auth.Caller{}, err
	}
	if b == nil {
		return auth.Caller{}, auth.ErrRefused
	}
	if now := s.db.Now(); now.Sub(b.LastUsedAt) >= usedPrecision {
		// A failure here is no reason to refuse the caller.
		_, _ = s.db.NewUpdate().Model((*Token)(nil)).Set("last_used_at = ?", now).Where("id = ?", b.ID).Exec(ctx)
	}
	return b.caller(), nil
}

// Callers returns who each of the tokens stands for, leaving out those that no longer work.
func (s *Service) Callers(ctx context.Context, tokenIDs []id.ID) (map[id.ID]auth.Caller, error) {
	bearers, err := db.All[bearer](ctx, s.bearers().Where("t.id IN (?)", bun.List(tokenIDs)))
	callers := make(map[id.ID]auth.Caller, len(bearers))
	for _, b := range bearers {
		callers[b.ID] = b.caller()
	}
	return callers, err
}
