package account

import (
	"context"
	"slices"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// SignInLife is how long a sign-in lasts.
const SignInLife = 30 * 24 * time.Hour

var (
	errWrongLogin     = fault.Unauthenticated("the address or the password is wrong; if you have no password yet, ask an admin for a sign-in link")
	errWhichWorkspace = fault.Invalid("workspace", "this address is in several workspaces; name one by its slug")
)

// Credentials are what a person types to sign in.
type Credentials struct {
	Email, Password string
	// Workspace is a slug. It is needed only if the email and password match in several workspaces.
	Workspace string
}

// SignIn is a signed-in session. Its token is a JWT that names a row of the tokens table, so that it can be revoked.
type SignIn struct {
	Token     string
	ExpiresAt time.Time
	Caller    auth.Caller
}

// Login signs a person in by their password.
func (s *Service) Login(ctx context.Context, in Credentials) (signIn *SignIn, err error) {
	lookup, cancel := context.WithTimeout(ctx, auth.CheckTimeout) // only for the lookup, since hashing may have to queue
	defer cancel()
	users, err := s.usersByEmail(lookup, in.Workspace, in.Email)
	if err != nil {
		return nil, err
	}
	for _, u := range users {
		if err := clearRevokedPassword(lookup, s.db, u); err != nil {
			return nil, err
		}
	}
	if len(users) == 0 {
		users = []*User{{}} // takes as long as a real user, and never matches
	}
	matched, err := s.attempt(ctx, normalize(in.Email), func() bool {
		users = slices.DeleteFunc(users, func(u *User) bool { return !passwordMatches(u.PasswordHash, in.Password) })
		return len(users) > 0
	})
	switch {
	case err != nil:
		return nil, err
	case !matched:
		return nil, errWrongLogin
	case len(users) > 1:
		return nil, errWhichWorkspace
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		parent, err := lockPassword(ctx, tx, users[0])
		if err != nil {
			return err
		}
		signIn, err = s.signIn(ctx, tx, users[0], parent)
		return err
	})
	return signIn, err
}

// Logout revokes the token that the caller sent, and returns its id.
func (s *Service) Logout(ctx context.Context) (id.ID, error) {
	caller, err := auth.Person(ctx, auth.Viewer)
	if err != nil {
		return "", err
	}
	return caller.CredentialID, s.revokeAs(ctx, caller, caller.CredentialID)
}

// ChangePassword sets the caller's password, ends all their sign-ins, and starts a new one.
func (s *Service) ChangePassword(ctx context.Context, current, next string) (signIn *SignIn, err error) {
	caller, err := auth.Self(ctx)
	if err != nil {
		return nil, err
	}
	u := &User{}
	if err := s.db.NewSelect().Model(u).Where("id = ?", caller.ActorID).Scan(ctx); err != nil {
		return nil, err
	}
	if err := clearRevokedPassword(ctx, s.db, u); err != nil {
		return nil, err
	}
	matched, err := s.attempt(ctx, u.Email, func() bool { return u.PasswordHash == "" || passwordMatches(u.PasswordHash, current) })
	if err != nil {
		return nil, err
	}
	if !matched {
		return nil, fault.Invalid("current", "is not your present password; if you have lost it, ask an admin for a link that resets it, or the server's operator to run errand admin reset-password")
	}
	hash, err := hashPassword("new", next)
	if err != nil {
		return nil, err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if _, err := lockPassword(ctx, tx, u); err != nil {
			return err
		}
		parent, err := parentForNewPassword(ctx, tx, caller, u)
		if err != nil {
			return err
		}
		if err := setPassword(ctx, tx, u.ID, hash, passwordParentID(u, parent)); err != nil {
			return err
		}
		s.audit.Record(tx, caller, audit.MemberChanged, u.ID, "Set the password of %s", u.Email)
		signIn, err = s.signIn(ctx, tx, u, parent)
		return err
	})
	return signIn, err
}

// lockPassword locks a user whose password has been checked, and returns the token that the password is tied to, if
// any. It fails if the password changed or ended during the check, which is too slow to do under a lock.
func lockPassword(ctx context.Context, tx *db.Tx, checked *User) (parent *Token, err error) {
	u, err := lockMember(ctx, tx, checked.WorkspaceID, "", checked.ID)
	if err == nil && u.PasswordParentID != "" {
		if parent, err = lockToken(ctx, tx, "id = ?", u.PasswordParentID); parent == nil {
			u.PasswordHash = ""
		}
	}
	if fault.Is(err, fault.CodeNotFound) || err == nil && u.PasswordHash != checked.PasswordHash {
		return nil, errWrongLogin
	}
	return parent, err
}

// setPassword stores a password, tied to the token with parentID unless that is empty, and ends the user's sign-ins and links.
func setPassword(ctx context.Context, tx *db.Tx, userID id.ID, hash string, parentID id.ID) error {
	u := &User{PasswordHash: hash, PasswordParentID: parentID}
	if _, err := tx.NewUpdate().Model(u).Column("password_hash", "password_parent_id").Where("id = ?", userID).Exec(ctx); err != nil {
		return err
	}
	return revoke(ctx, tx, "actor_id = ? AND kind IN (?, ?)", userID, signInToken, linkToken)
}

// signIn starts a sign-in, which ends with parent unless that is nil.
func (s *Service) signIn(ctx context.Context, tx *db.Tx, u *User, parent *Token) (*SignIn, error) {
	t := newToken(tx, u.caller(), signInToken, u.ID, "sign-in", new(tx.Now.Add(SignInLife).Truncate(time.Second)))
	t.tieTo(parent)
	expires := *t.ExpiresAt
	if _, err := tx.NewInsert().Model(t).Exec(ctx); err != nil {
		return nil, err
	}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
		ID: string(t.ID), Subject: string(u.ID), IssuedAt: jwt.NewNumericDate(tx.Now), ExpiresAt: jwt.NewNumericDate(expires),
	}).SignedString([]byte(s.signInKey))
	caller := u.caller()
	caller.CredentialID = t.ID
	return &SignIn{Token: signed, ExpiresAt: expires, Caller: caller}, err
}

// signInID returns the id of the token row that a JWT names, or "" if this server did not sign it. Expiry is checked on
// that row, not here.
func (s *Service) signInID(signed string) id.ID {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(signed, &claims, func(*jwt.Token) (any, error) { return []byte(s.signInKey), nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithoutClaimsValidation(), jwt.WithStrictDecoding())
	if err != nil {
		return ""
	}
	return id.ID(claims.ID)
}
