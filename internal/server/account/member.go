package account

import (
	"context"
	"strings"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/idempotency"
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
	// EmailUnconfirmed is whether the person has typed their address themselves, and no admin has saved it since.
	EmailUnconfirmed bool
	// These are the OpenID provider that they last signed in with, and its id for them.
	SSOIssuer  string `bun:"sso_issuer,nullzero" json:"-"`
	SSOSubject string `bun:"sso_subject,nullzero" json:"-"`
	CreatedAt  time.Time
	RemovedAt  *time.Time
}

func (u *User) caller() auth.Caller {
	return auth.Caller{WorkspaceID: u.WorkspaceID, ActorID: u.ID, Role: u.Role}
}

// NewMember describes a person to add.
type NewMember struct {
	Email          string
	Name           string
	Role           auth.Role
	IdempotencyKey string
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
	u = newUser(caller.WorkspaceID, in.Role)
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if isRepeat, err := idempotency.Repeated(ctx, tx, caller, in.IdempotencyKey, u); isRepeat || err != nil {
			return err
		}
		if err := insertUser(ctx, tx, u, in.Name, in.Email); err != nil {
			return err
		}
		s.audit.Record(tx, caller, audit.MemberAdded, u.ID, "Added %s as %s", u.Email, u.Role)
		return nil
	})
	return u, err
}

// SetRole changes what a member may do, from their next call on.
func (s *Service) SetRole(ctx context.Context, userID id.ID, role auth.Role) (*User, error) {
	return s.changeMember(ctx, userID, func(tx *db.Tx, admin auth.Caller, u *User) error {
		if u.Role != role {
			s.audit.Record(tx, admin, audit.MemberChanged, u.ID, "Changed the role of %s from %s to %s", u.Email, u.Role, role)
		}
		u.Role = role
		return nil
	})
}

// RemoveMember revokes a person's tokens and ends their membership. Their history stays, and so do the tokens that they
// made for bots, unless revokeBotTokens is set.
func (s *Service) RemoveMember(ctx context.Context, userID id.ID, revokeBotTokens bool) error {
	_, err := s.changeMember(ctx, userID, func(tx *db.Tx, admin auth.Caller, u *User) error {
		u.RemovedAt, u.PasswordHash, u.PasswordParentID = &tx.Now, "", ""
		s.audit.Record(tx, admin, audit.MemberRemoved, u.ID, "Removed %s, and revoked their tokens", u.Email)
		if revokeBotTokens {
			if err := s.revokeAndRecord(ctx, tx, admin, "kind = ? AND created_by_id = ?", botToken, u.ID); err != nil {
				return err
			}
		}
		return revoke(ctx, tx, "actor_id = ?", u.ID)
	})
	return err
}

// changeMember applies an admin's change to a member, unless it would leave the workspace without an admin.
func (s *Service) changeMember(ctx context.Context, userID id.ID, change func(*db.Tx, auth.Caller, *User) error) (u *User, err error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		// Otherwise two admins could remove each other at once.
		tx.Queue(lockMembers(caller.WorkspaceID))
		if u, err = lockMember(ctx, tx, caller.WorkspaceID, "id", userID); err != nil {
			return err
		}
		if err := change(tx, caller, u); err != nil {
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

func lockMembers(workspaceID id.ID) db.Statement { return db.Lock("members of " + string(workspaceID)) }

func newUser(workspaceID id.ID, role auth.Role) *User {
	return &User{Row: record.NewRow(id.User, workspaceID), Role: role}
}

func insertUser(ctx context.Context, tx *db.Tx, u *User, name, email string) error {
	if err := u.setProfile(&name, &email); err != nil {
		return err
	}
	u.CreatedAt = tx.Now
	_, err := tx.NewInsert().Model(u).Exec(ctx)
	return explainEmailConflict(u, err)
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
