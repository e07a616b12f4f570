package account

import (
	"context"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

const (
	ownLinkLife    = 24 * time.Hour
	invitationLife = 7 * 24 * time.Hour
)

// SignInLink signs one person in, once.
type SignInLink struct {
	Code      string
	ExpiresAt time.Time
}

// URL returns the link on the server at baseURL. The code is in the fragment, which no proxy or log sees.
func (l *SignInLink) URL(baseURL string) string {
	return strings.TrimRight(baseURL, "/") + "/sign-in#code=" + l.Code
}

// CreateSignInLink makes a link for the caller or, by an admin, for the member with userID. The member's earlier links
// end. With resetsPassword, using the link removes their password, so that they can choose another.
func (s *Service) CreateSignInLink(ctx context.Context, userID id.ID, resetsPassword bool) (link *SignInLink, err error) {
	caller, userID, err := selfOrAdmin(ctx, userID)
	if err != nil {
		return nil, err
	}
	if resetsPassword && userID == caller.ActorID {
		return nil, fault.Invalid("resetsPassword", "is only for another member's link; ask another admin, or the server's operator")
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		u, err := lockMember(ctx, tx, caller.WorkspaceID, "userId", userID)
		if err != nil {
			return err
		}
		t := newToken(tx, caller, linkToken, userID, "sign-in link", new(tx.Now.Add(ownLinkLife)))
		if userID != caller.ActorID {
			t.ExpiresAt, t.ResetsPassword = new(tx.Now.Add(invitationLife)), resetsPassword
			purpose := map[bool]string{false: "a sign-in link for", true: "a link that resets the password of"}[resetsPassword]
			s.audit.Record(tx, caller, audit.InvitationCreated, u.ID, "Created %s %s", purpose, u.Email)
		}
		if err := revoke(ctx, tx, "actor_id = ? AND kind = ?", userID, linkToken); err != nil {
			return err
		}
		link, err = issueLink(ctx, tx, caller, t)
		return err
	})
	return link, err
}

func issueLink(ctx context.Context, tx *db.Tx, creator auth.Caller, t *Token) (*SignInLink, error) {
	code := randomSecret(linkToken)
	err := issue(ctx, tx, creator, t, code)
	return &SignInLink{Code: code, ExpiresAt: *t.ExpiresAt}, err
}

// RedeemSignInLink uses up a link's code and signs its user in.
func (s *Service) RedeemSignInLink(ctx context.Context, code string) (signIn *SignIn, err error) {
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		// Lock the user first. Otherwise a concurrent password change would not see the new sign-in, and would fail to
		// end it.
		hash := HashSecret(strings.TrimSpace(code))
		_, err := tx.ExecContext(ctx, "SELECT FROM users WHERE id = (SELECT actor_id FROM tokens WHERE secret_hash = ?) FOR NO KEY UPDATE", hash)
		if err != nil {
			return err
		}
		parent, err := lockToken(ctx, tx, "id = (SELECT parent_id FROM tokens WHERE secret_hash = ?)", hash)
		if err != nil {
			return err
		}
		var spent []*struct {
			User
			ResetsPassword bool
		}
		err = tx.NewRaw(`
			DELETE FROM tokens USING users
			WHERE secret_hash = ? AND kind = ? AND expires_at > ? AND users.id = actor_id AND removed_at IS NULL
			RETURNING users.*, resets_password`, hash, linkToken, tx.Now).Scan(ctx, &spent)
		if err != nil {
			return err
		}
		if len(spent) == 0 {
			return fault.Unauthenticated("this sign-in link is wrong, used or expired; ask for a new one")
		}
		u := &spent[0].User
		if spent[0].ResetsPassword {
			if err := setPassword(ctx, tx, u.ID, "", ""); err != nil {
				return err
			}
			s.audit.Record(tx, u.caller(), audit.MemberChanged, u.ID, "Used a link to reset the password of %s", u.Email)
		}
		signIn, err = s.signIn(ctx, tx, u, parent)
		return err
	})
	return signIn, err
}
