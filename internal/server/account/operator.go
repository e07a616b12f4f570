package account

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// The methods in this file are for the server's operator, who has access to the database anyway. They check no token,
// so they must never be exposed over the network.

// CreateWorkspace creates a workspace and returns its first admin.
func (s *Service) CreateWorkspace(ctx context.Context, in NewWorkspace) (admin *User, err error) {
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		admin, err = createWorkspace(ctx, tx, in)
		return err
	})
	return admin, err
}

// AsFirstAdmin returns a context that acts as the oldest admin of the oldest
// workspace. On an empty server it creates both.
func (s *Service) AsFirstAdmin(ctx context.Context) (context.Context, error) {
	var admin *User
	err := s.db.Transact(ctx, func(tx *db.Tx) (err error) {
		tx.Queue(db.Lock("first workspace"))
		admin, err = db.One[User](ctx, tx.NewSelect().Model((*User)(nil)).
			Where("role = ? AND removed_at IS NULL", auth.Admin).Order("workspace_id", "id"))
		if admin == nil && err == nil {
			admin, err = createWorkspace(ctx, tx, NewWorkspace{
				Slug: "default", Name: "Errand", AdminEmail: "admin@localhost", AdminName: "Admin",
			})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return auth.With(ctx, admin.caller()), nil
}

// AsMember returns a context that acts as the member with this address.
// The workspace's slug may be empty if the address is in only one.
func (s *Service) AsMember(ctx context.Context, workspace, email string) (context.Context, error) {
	users, err := s.usersByEmail(ctx, workspace, email)
	switch {
	case err != nil:
		return nil, err
	case len(users) == 0:
		return nil, fault.New(fault.CodeNotFound, "email", "no member has the address %q; check it and the workspace", email)
	case len(users) > 1:
		return nil, errWhichWorkspace
	}
	return auth.With(ctx, users[0].caller()), nil
}

// ResetPassword sets the password of the member that ctx acts as, and ends their sign-ins.
func (s *Service) ResetPassword(ctx context.Context, password string) error {
	caller, err := auth.Person(ctx, auth.Viewer)
	if err != nil {
		return err
	}
	hash, err := hashPassword("password", password)
	if err != nil {
		return err
	}
	return s.db.Transact(ctx, func(tx *db.Tx) error {
		s.audit.Record(tx, caller, audit.MemberChanged, caller.ActorID, "The server's operator reset their password")
		return setPassword(ctx, tx, caller.ActorID, hash, "")
	})
}

// ReplaceSecret gives the token whose secret has this hash a new secret, and returns that, or "" if there is no such token.
// Unlike revoking the token, it keeps all that was obtained with it.
func (s *Service) ReplaceSecret(ctx context.Context, hash string) (secret string, err error) {
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		t, err := lockToken(ctx, tx, "secret_hash = ?", hash)
		if t == nil || err != nil {
			return err
		}
		secret = randomSecret(t.Kind)
		_, err = tx.ExecContext(ctx, "UPDATE tokens SET secret_hash = ? WHERE id = ?", HashSecret(secret), t.ID)
		return err
	})
	return secret, err
}
