package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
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
}

// NewToken describes an API token: a bot's, or without BotID the caller's own.
type NewToken struct {
	Name      string
	BotID     id.ID
	ExpiresAt *time.Time
}

// CreateToken returns a new API token and its secret, which cannot be read again.
func (s *Service) CreateToken(ctx context.Context, in NewToken) (t *Token, secret string, err error) {
	needed := auth.Viewer
	if in.BotID != "" {
		needed = auth.Admin
	}
	caller, err := auth.Person(ctx, needed)
	if err = fault.First(err, text.CheckName("name", in.Name)); err != nil {
		return nil, "", err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if in.ExpiresAt != nil && !in.ExpiresAt.After(tx.Now) {
			return fault.Invalid("expiresAt", "is in the past; give a later time, or none")
		}
		t = newToken(tx, caller, personalToken, caller.ActorID, in.Name, in.ExpiresAt)
		if in.BotID != "" {
			if err := PinBot(ctx, tx, caller.WorkspaceID, "botId", in.BotID); err != nil {
				return err
			}
			t.Kind, t.ActorID = botToken, in.BotID
		}
		secret, err = issue(ctx, tx, caller, t)
		return err
	})
	return t, secret, err
}

// RevokeToken revokes an API token, and everything that was obtained with it. Only an admin may revoke another's token.
func (s *Service) RevokeToken(ctx context.Context, tokenID id.ID) error {
	if _, err := auth.Person(ctx, auth.Viewer); err != nil {
		return err
	}
	found, err := s.Tokens(ctx, []id.ID{tokenID})
	if err != nil {
		return err
	}
	if found[tokenID] == nil {
		return fault.NotFound("id", id.Token, tokenID)
	}
	return revoke(ctx, s.db, "id = ?", tokenID)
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

// issue stores t with a new secret, and returns the secret. If the creator acts through an API token, that token
// becomes t's parent.
func issue(ctx context.Context, tx *db.Tx, creator auth.Caller, t *Token) (string, error) {
	parent, err := parentFor(ctx, tx, creator)
	if err != nil {
		return "", err
	}
	t.tieTo(parent)
	secret := secretPrefix + string(t.Kind) + "_" + strings.ToLower(rand.Text())
	t.SecretHash = hashSecret(secret)
	_, err = tx.NewInsert().Model(t).Exec(ctx)
	return secret, err
}

// hashSecret hashes a token's secret. It needs no salt or slow hash, because a secret has 130 random bits.
func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func revoke(ctx context.Context, conn bun.IDB, where string, args ...any) error {
	_, err := conn.NewDelete().Model((*Token)(nil)).Where(where, args...).Exec(ctx)
	return err
}
