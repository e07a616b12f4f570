package account

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// Delegation lets the server act for a person later, as when they press a button on their phone. It holds for as long
// as they are a member, and the API token that it was made with, if any, works.
type Delegation struct {
	UserID   id.ID `bun:",nullzero"`
	ParentID id.ID `bun:",nullzero"`
}

// Delegate returns the caller's delegation.
func Delegate(ctx context.Context, tx *db.Tx, caller auth.Caller) (Delegation, error) {
	parent, err := parentFor(ctx, tx, caller)
	if parent == nil {
		return Delegation{UserID: caller.ActorID}, err
	}
	return Delegation{UserID: caller.ActorID, ParentID: parent.ID}, nil
}

// Delegator returns the person behind a delegation, with their current role. It reports false if that has ended.
func (s *Service) Delegator(ctx context.Context, d Delegation) (_ auth.Caller, holds bool, _ error) {
	u, err := db.One[User](ctx, s.db.NewSelect().Model((*User)(nil)).Where("id = ? AND removed_at IS NULL", d.UserID).
		Where("?0 = '' OR EXISTS (SELECT FROM tokens WHERE id = ?0 AND (expires_at IS NULL OR expires_at > ?1))", d.ParentID, s.db.Now()))
	if u == nil {
		return auth.Caller{}, false, err
	}
	return u.caller(), true, nil
}
