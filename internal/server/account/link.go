package account

import (
	"context"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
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

// CreateSignInLink makes a link for the caller or, by an admin, for the member with userID.
func (s *Service) CreateSignInLink(ctx context.Context, userID id.ID) (*SignInLink, error) {
	caller, err := auth.Person(ctx, auth.Viewer)
	life := ownLinkLife
	if userID == "" {
		userID = caller.ActorID
	} else if userID != caller.ActorID {
		caller, err = auth.Person(ctx, auth.Admin)
		life = invitationLife
	}
	if err != nil {
		return nil, err
	}
	link := &SignInLink{}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if _, err := lockMember(ctx, tx, caller.WorkspaceID, "userId", userID); err != nil {
			return err
		}
		t := newToken(tx, caller, linkToken, userID, "sign-in link", new(tx.Now.Add(life)))
		link.Code, err = issue(ctx, tx, caller, t)
		link.ExpiresAt = *t.ExpiresAt
		return err
	})
	return link, err
}

// RedeemSignInLink uses up a link's code and signs its user in.
func (s *Service) RedeemSignInLink(ctx context.Context, code string) (signIn *SignIn, err error) {
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		// Lock the user first. Otherwise a concurrent password change would not see the new sign-in, and would fail to
		// end it.
		hash := hashSecret(strings.TrimSpace(code))
		_, err := tx.ExecContext(ctx, "SELECT FROM users WHERE id = (SELECT actor_id FROM tokens WHERE secret_hash = ?) FOR NO KEY UPDATE", hash)
		if err != nil {
			return err
		}
		parent, err := lockToken(ctx, tx, "id = (SELECT parent_id FROM tokens WHERE secret_hash = ?)", hash)
		if err != nil {
			return err
		}
		var spent []*User
		err = tx.NewRaw(`
			DELETE FROM tokens USING users
			WHERE secret_hash = ? AND kind = ? AND expires_at > ? AND users.id = actor_id AND removed_at IS NULL
			RETURNING users.*`, hash, linkToken, tx.Now).Scan(ctx, &spent)
		if err != nil {
			return err
		}
		if len(spent) == 0 {
			return fault.Unauthenticated("this sign-in link is wrong, used or expired; ask for a new one")
		}
		signIn, err = s.signIn(ctx, tx, spent[0], parent)
		return err
	})
	return signIn, err
}
