package account

import (
	"context"
	"net/mail"
	"strings"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

// User is a person, and their membership of one workspace.
type User struct {
	record.Row
	Email        string
	Name         string
	Role         auth.Role
	PasswordHash string `bun:",nullzero" json:"-"`
	// PasswordParentID is the API token with which the first password was set, if any. The password ends with it.
	PasswordParentID id.ID `bun:",nullzero" json:"-"`
	CreatedAt        time.Time
	RemovedAt        *time.Time
}

func (u *User) caller() auth.Caller {
	return auth.Caller{WorkspaceID: u.WorkspaceID, ActorID: u.ID, Role: u.Role}
}

// NewMember describes a person to add.
type NewMember struct {
	Email string
	Name  string
	Role  auth.Role
}

// Users returns people by id. A calling bot sees none.
func (s *Service) Users(ctx context.Context, ids []id.ID) (map[id.ID]*User, error) {
	return inWorkspace[User](ctx, s, ids, ownBot("id"))
}

// NamedUsers returns people, including removed ones, who are referred to by a record that the caller has read. A bot
// does not get their email addresses.
func (s *Service) NamedUsers(ctx context.Context, ids []id.ID) (map[id.ID]*User, error) {
	return inWorkspace[User](ctx, s, ids, func(q *bun.SelectQuery, caller auth.Caller) {
		if caller.IsBot() {
			q.ExcludeColumn("email")
		}
	})
}

// Members returns the workspace's people, ordered by name. It returns nil if the caller is a bot.
func (s *Service) Members(ctx context.Context) ([]*User, error) {
	caller, err := auth.From(ctx)
	if err != nil || caller.IsBot() {
		return nil, err
	}
	return db.All[User](ctx, db.Select[User](s.db, caller.WorkspaceID).Where("removed_at IS NULL").OrderExpr("lower(name), id"))
}

// AddMember adds a person, who has no way to sign in until an admin gives them a link.
func (s *Service) AddMember(ctx context.Context, in NewMember) (u *User, err error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		u, err = addUser(ctx, tx, caller.WorkspaceID, in)
		return err
	})
	return u, err
}

// SetRole changes what a member may do, from their next call on.
func (s *Service) SetRole(ctx context.Context, userID id.ID, role auth.Role) (*User, error) {
	return s.changeMember(ctx, userID, func(_ *db.Tx, u *User) error {
		u.Role = role
		return nil
	})
}

// RemoveMember revokes a person's tokens and ends their membership. Their history stays.
func (s *Service) RemoveMember(ctx context.Context, userID id.ID) error {
	_, err := s.changeMember(ctx, userID, func(tx *db.Tx, u *User) error {
		u.RemovedAt, u.PasswordHash, u.PasswordParentID = &tx.Now, "", ""
		return revoke(ctx, tx, "actor_id = ?", u.ID)
	})
	return err
}

// changeMember applies an admin's change to a member, unless it would leave the workspace without an admin.
func (s *Service) changeMember(ctx context.Context, userID id.ID, change func(*db.Tx, *User) error) (u *User, err error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		// Otherwise two admins could remove each other at once.
		tx.Queue(db.Lock("members of " + string(caller.WorkspaceID)))
		if u, err = lockMember(ctx, tx, caller.WorkspaceID, "id", userID); err != nil {
			return err
		}
		if err := change(tx, u); err != nil {
			return err
		}
		if _, err := tx.NewUpdate().Model(u).WherePK().Exec(ctx); err != nil {
			return err
		}
		if u.Role == auth.Admin && u.RemovedAt == nil {
			return nil
		}
		left, err := db.Select[User](tx, u.WorkspaceID).Where("role = ? AND removed_at IS NULL", auth.Admin).Exists(ctx)
		if err != nil {
			return err
		}
		if !left {
			return fault.Conflict("%s is the last admin; make someone else an admin first", u.Email)
		}
		// Revoke the invitations that this person made: they sign in as someone else, which only an admin may do.
		return revoke(ctx, tx, "kind = ? AND created_by_id = ? AND actor_id <> created_by_id", linkToken, u.ID)
	})
	return u, err
}

func lockMember(ctx context.Context, tx *db.Tx, workspaceID id.ID, field string, userID id.ID) (*User, error) {
	u, err := db.One[User](ctx, db.Select[User](tx, workspaceID).Where("id = ? AND removed_at IS NULL", userID).For("NO KEY UPDATE"))
	if u == nil && err == nil {
		err = fault.NotFound(field, id.User, userID)
	}
	return u, err
}

func addUser(ctx context.Context, tx *db.Tx, workspaceID id.ID, in NewMember) (*User, error) {
	if err := fault.First(text.CheckName("email", in.Email), text.CheckName("name", in.Name)); err != nil {
		return nil, err
	}
	email := normalize(in.Email)
	if address, err := mail.ParseAddress(email); err != nil || address.Address != email {
		return nil, fault.Invalid("email", "%q is not an address; write it as name@example.com", in.Email)
	}
	u := &User{Row: record.NewRow(id.User, workspaceID), Email: email, Name: strings.TrimSpace(in.Name), Role: in.Role, CreatedAt: tx.Now}
	_, err := tx.NewInsert().Model(u).Exec(ctx)
	if db.Violates(err, "users_email") {
		return nil, fault.New(fault.CodeConflict, "email", "%s is a member already", email)
	}
	return u, err
}

// usersByEmail returns the members with this address, in the named workspace or else in all.
func (s *Service) usersByEmail(ctx context.Context, workspace, email string) ([]*User, error) {
	q := s.db.NewSelect().Model((*User)(nil)).Where("email = ? AND removed_at IS NULL", normalize(email))
	if workspace != "" {
		q.Where("workspace_id = (SELECT id FROM workspaces WHERE slug = ?)", normalize(workspace))
	}
	return db.All[User](ctx, q)
}

// normalize returns an address or a slug as it is stored.
func normalize(typed string) string {
	return strings.ToLower(strings.TrimSpace(text.Sanitize(typed)))
}
