package account

import (
	"cmp"
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// identityLinkLife only has to cover one redirect.
const identityLinkLife = 2 * time.Minute

// Identity is a person whom an OpenID provider has vouched for, with an address that it has verified.
type Identity struct {
	Issuer, Subject string
	Email, Name     string
	// Workspace is a slug, or empty for the oldest workspace.
	Workspace string
	// JoinAs is the role of someone who is not a member yet. If it is empty, they are refused.
	JoinAs auth.Role
}

// LinkForIdentity returns a short-lived sign-in link for the member whom an identity stands for. It checks no caller,
// so the identity must come from a verified sign-in.
func (s *Service) LinkForIdentity(ctx context.Context, who Identity) (link *SignInLink, err error) {
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		workspace, err := db.One[Workspace](ctx, tx.NewSelect().Model((*Workspace)(nil)).Where("? IN (slug, '')", normalize(who.Workspace)).Order("id"))
		if workspace == nil {
			return fault.First(err, fault.Forbidden("the workspace for single sign-on does not exist; tell the server's operator"))
		}
		tx.Queue(lockMembers(workspace.ID))
		u, err := s.memberFor(ctx, tx, workspace.ID, who)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, "UPDATE users SET sso_issuer = ?, sso_subject = ? WHERE id = ?", who.Issuer, who.Subject, u.ID); err != nil {
			return err
		}
		link, err = issueLink(ctx, tx, u.caller(), newToken(tx, u.caller(), linkToken, u.ID, "single sign-on", new(tx.Now.Add(identityLinkLife))))
		return err
	})
	return link, err
}

// memberFor goes by the provider's own id for the person. Only their first sign-in goes by the address.
func (s *Service) memberFor(ctx context.Context, tx *db.Tx, workspaceID id.ID, who Identity) (*User, error) {
	isSame := bun.SafeQuery("coalesce(sso_issuer = ? AND sso_subject = ?, false)", who.Issuer, who.Subject)
	u, err := db.One[User](ctx, db.Select[User](tx, workspaceID).
		Where("? OR email = ? AND (removed_at IS NULL OR NOT email_unconfirmed)", isSame, normalize(who.Email)).
		OrderExpr("removed_at IS NULL DESC, ? DESC", isSame).For("NO KEY UPDATE"))
	switch {
	case err != nil:
		return nil, err
	case u == nil && who.JoinAs == "":
		return nil, fault.Forbidden("%s is not a member; ask an admin to add you", who.Email)
	case u == nil:
		u = newUser(workspaceID, who.JoinAs)
		if err := insertUser(ctx, tx, u, cmp.Or(text.Headline(who.Name, 200), who.Email), who.Email); err != nil {
			return nil, err
		}
		s.audit.Record(tx, u.caller(), audit.MemberAdded, u.ID, "%s joined as %s through single sign-on", u.Email, u.Role)
	case u.RemovedAt != nil:
		return nil, fault.Forbidden("%s was removed from this workspace; ask an admin to add you again", who.Email)
	case u.SSOIssuer == who.Issuer && u.SSOSubject == who.Subject:
	case u.SSOIssuer == who.Issuer:
		return nil, fault.Forbidden("the member %s signs in with another account of this provider; use that one, or ask an admin", who.Email)
	case u.EmailUnconfirmed:
		return nil, fault.Forbidden("a member has set their own address to %s, and no admin has confirmed it; ask an admin to check whose address it is", who.Email)
	}
	return u, nil
}
