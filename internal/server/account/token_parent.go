package account

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// A token, link or sign-in that is obtained with an API token never outlives that token, its parent.
// It expires no later, and the database deletes it together with the parent.

// parentFor returns the API token that the caller acts through: the one that they sent, or the one that their sign-in
// was obtained with. It returns nil for the server's operator and for any other sign-in.
func parentFor(ctx context.Context, tx *db.Tx, caller auth.Caller) (*Token, error) {
	if caller.CredentialID == "" {
		return nil, nil
	}
	// For a sign-in without a parent, this finds the sign-in itself.
	t, err := lockToken(ctx, tx,
		"id = (SELECT CASE WHEN kind = ? THEN coalesce(parent_id, id) ELSE id END FROM tokens WHERE id = ?)", signInToken, caller.CredentialID)
	switch {
	case err != nil:
		return nil, err
	case t == nil:
		return nil, auth.ErrRefused // It was revoked during this request.
	case t.Kind == signInToken:
		return nil, nil
	}
	return t, nil
}

// parentForNewPassword returns the parent of the sign-in that follows a password change. It ignores another user's
// token: someone who was invited with an admin's token has an independent account from then on.
func parentForNewPassword(ctx context.Context, tx *db.Tx, caller auth.Caller, u *User) (*Token, error) {
	parent, err := parentFor(ctx, tx, caller)
	switch {
	case parent == nil || parent.ActorID != u.ID:
		return nil, err
	case parent.ExpiresAt != nil && u.PasswordHash == "":
		return nil, fault.Forbidden("a token that expires may not set your first password, which would outlast it; ask an admin for a sign-in link")
	}
	return parent, nil
}

// passwordParentID returns the token that u's new password must end with, given the result of parentForNewPassword.
// A first password is tied to the caller's token. Changing a password through a token keeps the old password's tie,
// since the caller knew that password. Changing it without a token removes the tie.
func passwordParentID(u *User, parent *Token) id.ID {
	switch {
	case parent == nil:
		return ""
	case u.PasswordHash == "":
		return parent.ID
	}
	return u.PasswordParentID
}

// clearRevokedPassword clears u's password, in memory only, if the token that it is tied to has been revoked.
// Such a token has no expiry, because parentForNewPassword refuses one that has.
func clearRevokedPassword(ctx context.Context, conn bun.IDB, u *User) error {
	if u.PasswordParentID == "" {
		return nil
	}
	exists, err := conn.NewSelect().Model((*Token)(nil)).Where("id = ?", u.PasswordParentID).Exists(ctx)
	if !exists {
		u.PasswordHash, u.PasswordParentID = "", ""
	}
	return err
}

// lockToken returns a token, or nil, and keeps it from being revoked until the transaction ends.
func lockToken(ctx context.Context, tx *db.Tx, where string, args ...any) (*Token, error) {
	return db.One[Token](ctx, tx.NewSelect().Model((*Token)(nil)).Where(where, args...).For("KEY SHARE"))
}

// tieTo makes t end with parent, unless that is nil.
func (t *Token) tieTo(parent *Token) {
	if parent == nil {
		return
	}
	t.ParentID = parent.ID
	if parent.ExpiresAt != nil && (t.ExpiresAt == nil || t.ExpiresAt.After(*parent.ExpiresAt)) {
		t.ExpiresAt = parent.ExpiresAt
	}
}

// DependentCounts returns how many other API tokens end with each of the tokens.
func (s *Service) DependentCounts(ctx context.Context, tokenIDs []id.ID) (map[id.ID]int, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	var rows []struct {
		Root  id.ID
		Count int
	}
	err = s.db.NewRaw(`
		WITH RECURSIVE dependents AS (
			SELECT parent_id AS root, id, kind FROM tokens WHERE workspace_id = ? AND parent_id IN (?)
			UNION ALL SELECT d.root, t.id, t.kind FROM dependents d JOIN tokens t ON t.parent_id = d.id)
		SELECT root, count(*) AS count FROM dependents WHERE kind IN (?, ?) GROUP BY root`,
		caller.WorkspaceID, bun.List(tokenIDs), personalToken, botToken).Scan(ctx, &rows)
	counts := make(map[id.ID]int, len(tokenIDs))
	for _, tokenID := range tokenIDs {
		counts[tokenID] = 0
	}
	for _, row := range rows {
		counts[row.Root] = row.Count
	}
	return counts, err
}
