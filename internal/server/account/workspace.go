package account

import (
	"cmp"
	"context"
	"regexp"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
)

// Workspace is a tenant. Everything else belongs to exactly one.
type Workspace struct {
	ID        id.ID `bun:",pk"`
	Slug      string
	Name      string
	CreatedAt time.Time
}

// Key returns the workspace's id.
func (w Workspace) Key() id.ID { return w.ID }

// NewWorkspace describes a workspace and its first admin. The names default to the slug and the address.
type NewWorkspace struct {
	Slug, Name            string
	AdminEmail, AdminName string
}

var slugPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,62}$`)

// Workspaces returns the caller's workspace, if it is among the ids.
func (s *Service) Workspaces(ctx context.Context, ids []id.ID) (map[id.ID]*Workspace, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	return db.ByID[Workspace](ctx, s.db.NewSelect().Model((*Workspace)(nil)).Where("id = ?", caller.WorkspaceID), ids)
}

func createWorkspace(ctx context.Context, tx *db.Tx, in NewWorkspace) (*User, error) {
	if !slugPattern.MatchString(in.Slug) {
		return nil, fault.Invalid("slug", "must be up to 63 lower-case letters, digits and hyphens, such as my-team")
	}
	if err := text.CheckLine("name", in.Name); err != nil {
		return nil, err
	}
	w := &Workspace{ID: id.New(id.Workspace), Slug: in.Slug, Name: cmp.Or(in.Name, in.Slug), CreatedAt: tx.Now}
	_, err := tx.NewInsert().Model(w).Exec(ctx)
	if db.Violates(err, "workspaces_slug") {
		return nil, fault.New(fault.CodeConflict, "slug", "a workspace %q exists already; choose another slug", in.Slug)
	}
	if err != nil {
		return nil, err
	}
	if err := eventlog.Create(ctx, tx, w.ID); err != nil {
		return nil, err
	}
	admin := newUser(w.ID, auth.Admin)
	return admin, insertUser(ctx, tx, admin, cmp.Or(in.AdminName, in.AdminEmail), in.AdminEmail)
}
