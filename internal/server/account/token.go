package account

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/access"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/idempotency"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

// tokenKind is a token's kind. It is also part of the secret's prefix, so that a leaked secret can be recognized.
type tokenKind string

const (
	personalToken tokenKind = "user"
	botToken      tokenKind = "bot"
	linkToken     tokenKind = "link"
	signInToken   tokenKind = "jwt"

	secretPrefix = "errand_"
)

// Token is a credential. Only the hash of its secret is kept.
type Token struct {
	record.Row
	Kind        tokenKind
	ActorID     id.ID
	Name        string
	SecretHash  string `bun:",nullzero" json:"-"`
	CreatedByID id.ID
	CreatedAt   time.Time
	LastUsedAt  *time.Time
	ExpiresAt   *time.Time
	// ParentID is the API token that this token was obtained with, if any. This token never outlives its parent.
	ParentID id.ID `bun:",nullzero"`
	access.Scope
	// ResetsPassword is whether using this link removes its person's password.
	ResetsPassword bool
}

// NewToken describes an API token: a bot's, or without BotID the caller's own.
type NewToken struct {
	Name      string
	BotID     id.ID
	ExpiresAt *time.Time
	// ReadOnly, BotIDs and Projects are a personal token's scope. A nil list stands for all.
	ReadOnly       bool
	BotIDs         []id.ID
	Projects       []string
	IdempotencyKey string
}

// CreateToken returns a new API token and its secret, which cannot be read again.
func (s *Service) CreateToken(ctx context.Context, in NewToken) (t *Token, secret string, err error) {
	caller, err := auth.Self(ctx)
	if in.BotID != "" {
		caller, err = auth.Person(ctx, auth.Admin)
	}
	if err = fault.First(err, text.CheckName("name", in.Name)); err != nil {
		return nil, "", err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if t = newToken(tx, caller, personalToken, caller.ActorID, in.Name, in.ExpiresAt); in.BotID != "" {
			t.Kind, t.ActorID = botToken, in.BotID
		}
		isRepeat, err := idempotency.Repeated(ctx, tx, caller, in.IdempotencyKey, t)
		if secret = s.secretFor(t.Kind, t.ID, in.IdempotencyKey); isRepeat || err != nil {
			return err
		}
		if in.ExpiresAt != nil && !in.ExpiresAt.After(tx.Now) {
			return fault.Invalid("expiresAt", "is in the past; give a later time, or none")
		}
		if t.Scope, err = in.scope(ctx, tx, caller.WorkspaceID); err == nil && in.BotID != "" {
			err = PinBot(ctx, tx, caller.WorkspaceID, "botId", in.BotID)
		}
		if err != nil {
			return err
		}
		described, err := t.describe(ctx, tx)
		if err != nil {
			return err
		}
		s.audit.Record(tx, caller, audit.TokenCreated, t.ID, "Created %s", described)
		return issue(ctx, tx, caller, t, secret)
	})
	return t, secret, err
}

// RevokeToken revokes an API token, and everything that was obtained with it. Only an admin may revoke another's token.
func (s *Service) RevokeToken(ctx context.Context, tokenID id.ID) error {
	caller, err := auth.Self(ctx)
	if err != nil {
		return err
	}
	found, err := s.Tokens(ctx, []id.ID{tokenID})
	if err != nil {
		return err
	}
	if found[tokenID] == nil {
		return fault.NotFound("id", id.Token, tokenID)
	}
	return s.revokeAs(ctx, caller, tokenID)
}

func (s *Service) revokeAs(ctx context.Context, caller auth.Caller, tokenID id.ID) error {
	return s.db.Transact(ctx, func(tx *db.Tx) error { return s.revokeAndRecord(ctx, tx, caller, "id = ?", tokenID) })
}

// revokeAndRecord is revoke with an entry in the audit log for each API token.
func (s *Service) revokeAndRecord(ctx context.Context, tx *db.Tx, caller auth.Caller, where string, args ...any) error {
	var revoked []*Token
	if err := tx.NewRaw("DELETE FROM tokens WHERE "+where+" RETURNING *", args...).Scan(ctx, &revoked); err != nil {
		return err
	}
	for _, t := range slices.DeleteFunc(revoked, func(t *Token) bool { return t.Kind == signInToken }) {
		described, err := t.describe(ctx, tx)
		if err != nil {
			return err
		}
		s.audit.Record(tx, caller, audit.TokenRevoked, t.ID, "Revoked %s", described)
	}
	return nil
}

// Tokens returns API tokens by id.
func (s *Service) Tokens(ctx context.Context, ids []id.ID) (map[id.ID]*Token, error) {
	return inWorkspace[Token](ctx, s, ids, manageable)
}

// TokensOf returns the API tokens of users or bots, newest first. It leaves out those whose tokens the caller may not see.
func (s *Service) TokensOf(ctx context.Context, actorIDs []id.ID) (map[id.ID][]*Token, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	q := db.Select[Token](s.db, caller.WorkspaceID).Where("actor_id IN (?)", bun.List(actorIDs)).Order("id DESC")
	manageable(q, caller)
	tokens, err := db.Grouped(ctx, q, func(t *Token) id.ID { return t.ActorID })
	for _, actorID := range actorIDs {
		if tokens[actorID] == nil && (caller.Has(auth.Admin) || actorID == caller.ActorID && !caller.IsBot()) {
			tokens[actorID] = []*Token{}
		}
	}
	return tokens, err
}

// ForgetExpired deletes expired sign-ins and links. An expired API token is kept, so that its owner can see why it
// fails.
func (s *Service) ForgetExpired(ctx context.Context) error {
	return fault.First(
		revoke(ctx, s.db, "expires_at < ? AND kind IN (?, ?)", s.db.Now(), signInToken, linkToken),
		forgetAttempts(ctx, s.db, s.db.Now()))
}

// manageable narrows q to the API tokens that the caller may see and revoke.
func manageable(q *bun.SelectQuery, caller auth.Caller) {
	if caller.Has(auth.Admin) {
		q.Where("kind IN (?, ?)", personalToken, botToken)
	} else {
		q.Where("kind = ? AND actor_id = ?", personalToken, caller.ActorID)
	}
}

func newToken(tx *db.Tx, creator auth.Caller, kind tokenKind, actorID id.ID, name string, expiresAt *time.Time) *Token {
	return &Token{
		Row: record.NewRow(id.Token, creator.WorkspaceID), Kind: kind, ActorID: actorID, Name: strings.TrimSpace(name),
		CreatedByID: creator.ActorID, CreatedAt: tx.Now, ExpiresAt: expiresAt,
	}
}

// issue stores t with the hash of its secret. If the creator acts through an API token, that token becomes t's parent.
func issue(ctx context.Context, tx *db.Tx, creator auth.Caller, t *Token, secret string) error {
	parent, err := parentFor(ctx, tx, creator)
	if err != nil {
		return err
	}
	t.tieTo(parent)
	t.SecretHash = HashSecret(secret)
	_, err = tx.NewInsert().Model(t).Exec(ctx)
	return err
}

func revoke(ctx context.Context, conn bun.IDB, where string, args ...any) error {
	_, err := conn.NewDelete().Model((*Token)(nil)).Where(where, args...).Exec(ctx)
	return err
}
