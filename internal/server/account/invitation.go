package account

import (
	"context"
	"strings"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// isInvitation is the SQL condition for an unused sign-in link that an admin made for somebody else.
const isInvitation = "kind = '" + string(linkToken) + "' AND actor_id <> created_by_id"

// InvitationsOf returns each member's pending invitation. Only an admin sees any.
func (s *Service) InvitationsOf(ctx context.Context, userIDs []id.ID) (map[id.ID]*Token, error) {
	caller, err := auth.From(ctx)
	if err != nil || !caller.Has(auth.Admin) {
		return nil, err
	}
	links, err := db.All[Token](ctx, db.Select[Token](s.db, caller.WorkspaceID).
		Where(isInvitation).Where("actor_id IN (?) AND expires_at > ?", bun.List(userIDs), s.db.Now()).Order("id"))
	pending := make(map[id.ID]*Token, len(links))
	for _, link := range links {
		pending[link.ActorID] = link
	}
	return pending, err
}

// RevokeInvitation ends a member's pending invitation, if they have one.
func (s *Service) RevokeInvitation(ctx context.Context, userID id.ID) (u *User, err error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if u, err = lockMember(ctx, tx, caller.WorkspaceID, "userId", userID); err != nil {
			return err
		}
		var revoked []id.ID
		if err := tx.NewRaw("DELETE FROM tokens WHERE actor_id = ? AND "+isInvitation+" RETURNING id", u.ID).Scan(ctx, &revoked); err != nil {
			return err
		}
		if len(revoked) > 0 {
			s.audit.Record(tx, caller, audit.InvitationRevoked, u.ID, "Revoked the sign-in link of %s", u.Email)
		}
		return nil
	})
	return u, err
}

// LinkTarget is whom a sign-in link signs in.
type LinkTarget struct {
	UserID                     id.ID
	Name, Email, WorkspaceName string
	ResetsPassword             bool
}

// LinkTarget returns whom a link's code would sign in, or nil if it no longer works. It needs no caller, and leaves the
// code unused.
func (s *Service) LinkTarget(ctx context.Context, code string) (*LinkTarget, error) {
	found, err := db.Query[LinkTarget](ctx, s.db, db.SQL(`SELECT u.id AS user_id, u.name, u.email, w.name AS workspace_name, t.resets_password
		FROM tokens t JOIN users u ON u.id = t.actor_id JOIN workspaces w ON w.id = u.workspace_id
		WHERE t.secret_hash = $1 AND t.kind = $2 AND t.expires_at > $3 AND u.removed_at IS NULL`,
		HashSecret(strings.TrimSpace(code)), string(linkToken), s.db.Now()))
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}
