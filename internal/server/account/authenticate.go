package account

import (
	"context"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/access"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// usedPrecision is how often a token's last use is saved, so that a busy token does not cost a write per request.
const usedPrecision = time.Minute

// bearer is a valid token, with its holder's current role.
type bearer struct {
	ID, WorkspaceID, ActorID id.ID
	Role                     auth.Role
	access.Scope
	LastUsedAt time.Time
}

func (b *bearer) caller() auth.Caller {
	return auth.Caller{WorkspaceID: b.WorkspaceID, ActorID: b.ActorID, Role: b.Role, CredentialID: b.ID}.Within(b.Scope)
}

// selectBearers selects the tokens that are valid at the time $1. Append a condition on t.
const selectBearers = `SELECT t.id, t.workspace_id, t.actor_id, t.last_used_at, t.read_only, t.scope_bots, t.scope_projects, u.role
	FROM tokens AS t LEFT JOIN users AS u ON u.id = t.actor_id AND u.removed_at IS NULL
	WHERE (t.kind = '` + string(botToken) + `' OR u.id IS NOT NULL) AND t.kind <> '` + string(linkToken) + `'
	AND (t.expires_at IS NULL OR t.expires_at > $1) AND `

// Authenticate returns the caller that an API token or a sign-in's JWT stands for.
func (s *Service) Authenticate(ctx context.Context, secret string) (auth.Caller, error) {
	var q db.Statement
	if strings.HasPrefix(secret, secretPrefix) {
		q = db.SQL(selectBearers+"t.secret_hash = $2", s.db.Now(), HashSecret(secret))
	} else {
		q = db.SQL(selectBearers+"t.id = $2 AND t.kind = $3", s.db.Now(), s.signInID(secret), signInToken)
	}
	found, err := db.Query[bearer](ctx, s.db, q)
	if err != nil {
		return auth.Caller{}, err
	}
	if len(found) == 0 {
		return auth.Caller{}, auth.ErrRefused
	}
	b := found[0]
	if now := s.db.Now(); now.Sub(b.LastUsedAt) >= usedPrecision {
		// A failure here is no reason to refuse the caller.
		_ = s.db.Send(ctx, db.SQL("UPDATE tokens SET last_used_at = $2 WHERE id = $1 AND "+db.Unflushed, b.ID, now))
	}
	return b.caller(), nil
}

// Callers returns the caller for each of the tokens, leaving out those that are no longer valid.
func (s *Service) Callers(ctx context.Context, tokenIDs []id.ID) (map[id.ID]auth.Caller, error) {
	bearers, err := db.Query[bearer](ctx, s.db, db.SQL(selectBearers+"t.id = ANY ($2::text[])", s.db.Now(), tokenIDs))
	callers := make(map[id.ID]auth.Caller, len(bearers))
	for _, b := range bearers {
		callers[b.ID] = b.caller()
	}
	return callers, err
}
