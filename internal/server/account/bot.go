package account

import (
	"context"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/infra/db"
)

// BotKind is how a bot gets its work.
type BotKind string

// WebhookBot is the kind that has its work posted to it.
const WebhookBot BotKind = "WEBHOOK"

const maxConcurrency = 100_000

// Bot is who does the work.
type Bot struct {
	db.Row
	Name           string
	Kind           BotKind
	MaxConcurrency int
	DocumentID     id.ID
	CreatedAt      time.Time
	// HeldUntil is when its spent quota is reset. It may have passed.
	HeldUntil  *time.Time
	ArchivedAt *time.Time

	EndpointURL, EndpointAgentID string `bun:",nullzero"`
	EndpointSecret               []byte // sealed
}

// NewBot describes a bot to create.
type NewBot struct {
	Name           string
	Kind           BotKind
	MaxConcurrency int
	Instructions   string
	Endpoint       *Endpoint
}

// BotChanges are changes to a bot. A nil field stays.
type BotChanges struct {
	Name           *string
	MaxConcurrency *int
	Endpoint       *Endpoint
}

// Bots returns bots by id. A bot finds only itself.
func (s *Service) Bots(ctx context.Context, ids []id.ID) (map[id.ID]*Bot, error) {
	return inWorkspace[Bot](ctx, s, ids, ownBot("id"))
}

// NamedBots returns bots that something the caller has read refers to. That
// may be another bot than the calling one, once a task has changed hands.
func (s *Service) NamedBots(ctx context.Context, ids []id.ID) (map[id.ID]*Bot, error) {
	return inWorkspace[Bot](ctx, s, ids, nil)
}

// ListBots returns the workspace's bots by name. A bot finds only itself.
func (s *Service) ListBots(ctx context.Context) ([]*Bot, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	q := db.Select[Bot](s.db, caller.WorkspaceID).OrderExpr("lower(name), id")
	ownBot("id")(q, caller)
	return db.All[Bot](ctx, q)
}

// CreateBot returns a new bot and the secret of its first token.
func (s *Service) CreateBot(ctx context.Context, in NewBot) (b *Bot, secret string, err error) {
	caller, err := auth.Person(ctx, auth.Admin)
	b = &Bot{Row: db.NewRow(id.Bot, caller.WorkspaceID), Kind: in.Kind}
	err = fault.First(err, s.apply(b, BotChanges{&in.Name, &in.MaxConcurrency, in.Endpoint}), text.CheckBody("instructions", in.Instructions))
	if err != nil {
		return nil, "", err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		b.CreatedAt = tx.Now
		if b.DocumentID, err = document.Create(ctx, tx, caller, b.ID, in.Instructions); err != nil {
			return err
		}
		if _, err := tx.NewInsert().Model(b).Exec(ctx); err != nil {
			return b.explain(err)
		}
		secret, err = issue(ctx, tx, caller, newToken(tx, caller, botToken, b.ID, "first token", nil))
		return err
	})
	return b, secret, err
}

// UpdateBot changes a bot that is not archived.
func (s *Service) UpdateBot(ctx context.Context, tx *db.Tx, botID id.ID, changes BotChanges) (*Bot, error) {
	b, err := lockAsAdmin(ctx, tx, botID, "NO KEY UPDATE")
	if err != nil {
		return nil, err
	}
	if err := fault.First(b.active(""), s.apply(b, changes)); err != nil {
		return nil, err
	}
	_, err = tx.NewUpdate().Model(b).WherePK().Exec(ctx)
	return b, b.explain(err)
}

// ArchiveBot ends a bot's tokens and keeps new work from it. It waits for
// those who keep the bot, so all its work is visible once tx has committed.
func ArchiveBot(ctx context.Context, tx *db.Tx, botID id.ID) (*Bot, error) {
	b, err := lockAsAdmin(ctx, tx, botID, "UPDATE")
	if err != nil || b.ArchivedAt != nil {
		return b, err
	}
	b.ArchivedAt = &tx.Now
	if _, err := tx.NewUpdate().Model(b).WherePK().Exec(ctx); err != nil {
		return nil, err
	}
	return b, revoke(ctx, tx, "actor_id = ?", b.ID)
}

// KeepBot returns a bot that is not archived, and cannot be until tx ends. Keepers do not wait for each other, or for claims.
func KeepBot(ctx context.Context, tx *db.Tx, workspaceID id.ID, field string, botID id.ID) (*Bot, error) {
	b, err := lockBot(ctx, tx, workspaceID, field, botID, "KEY SHARE")
	if err != nil {
		return nil, err
	}
	return b, b.active(field)
}

// LockBot makes a bot's claims take turns, so that each can count the slots in use.
func LockBot(ctx context.Context, tx *db.Tx, workspaceID, botID id.ID) (*Bot, error) {
	return lockBot(ctx, tx, workspaceID, "", botID, "NO KEY UPDATE")
}

// lockAsAdmin locks the bot that an admin's mutation names as its "id".
func lockAsAdmin(ctx context.Context, tx *db.Tx, botID id.ID, strength string) (*Bot, error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	return lockBot(ctx, tx, caller.WorkspaceID, "id", botID, strength)
}

func lockBot(ctx context.Context, tx *db.Tx, workspaceID id.ID, field string, botID id.ID, strength string) (*Bot, error) {
	b, err := db.One[Bot](ctx, db.Select[Bot](tx, workspaceID).Where("id = ?", botID).For(strength))
	if b == nil && err == nil {
		err = fault.NotFound(field, id.Bot, botID)
	}
	return b, err
}

// OpenTo refuses a calling bot that would look into another one.
func (b *Bot) OpenTo(ctx context.Context) error {
	caller, err := auth.From(ctx)
	if err == nil && caller.IsBot() && caller.ActorID != b.ID {
		return fault.Forbidden("a bot may not read another bot's instructions; leave this field out")
	}
	return err
}

func (b *Bot) active(field string) error {
	if b.ArchivedAt != nil {
		return fault.New(fault.CodeConflict, field, "the bot %q is archived; use another", b.Name)
	}
	return nil
}

func (s *Service) apply(b *Bot, changes BotChanges) error {
	if changes.Name != nil {
		b.Name = strings.TrimSpace(*changes.Name)
	}
	if changes.MaxConcurrency != nil {
		b.MaxConcurrency = *changes.MaxConcurrency
	}
	return fault.First(text.CheckName("name", b.Name), fault.Range("maxConcurrency", b.MaxConcurrency, 1, maxConcurrency),
		s.setEndpoint(b, changes.Endpoint))
}

func (b *Bot) explain(err error) error {
	if db.Violates(err, "bots_name") {
		return fault.New(fault.CodeConflict, "name", "a bot named %q exists already; choose another name", b.Name)
	}
	return err
}
