package account

import (
	"context"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

const maxConcurrency = 100_000

// NewBot describes a bot to create.
type NewBot struct {
	Name           string
	Kind           engine.BotKind
	MaxConcurrency int
	Instructions   string
	Endpoint       *Endpoint
}

// BotChanges are changes to a bot. A nil field is left unchanged.
type BotChanges struct {
	Name           *string
	MaxConcurrency *int
	Endpoint       *Endpoint
}

// Bots returns bots by id. A calling bot sees only itself.
func (s *Service) Bots(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Bot, error) {
	return inWorkspace[engine.Bot](ctx, s, ids, ownBot("id"))
}

// NamedBots returns bots that are referred to by a record that the caller has read. A calling bot may see another bot
// this way, after a task was reassigned.
func (s *Service) NamedBots(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Bot, error) {
	return inWorkspace[engine.Bot](ctx, s, ids, nil)
}

// ListBots returns the workspace's bots, ordered by name. A calling bot sees only itself.
func (s *Service) ListBots(ctx context.Context) ([]*engine.Bot, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	q := db.Select[engine.Bot](s.db, caller.WorkspaceID).OrderExpr("lower(name), id")
	ownBot("id")(q, caller)
	return db.All[engine.Bot](ctx, q)
}

// CreateBot returns a new bot and the secret of its first token.
func (s *Service) CreateBot(ctx context.Context, in NewBot) (b *engine.Bot, secret string, err error) {
	caller, err := auth.Person(ctx, auth.Admin)
	b = &engine.Bot{Row: record.NewRow(id.Bot, caller.WorkspaceID), Kind: in.Kind}
	err = fault.First(err, s.apply(b, BotChanges{&in.Name, &in.MaxConcurrency, in.Endpoint}), text.CheckBody("instructions", in.Instructions))
	if err != nil {
		return nil, "", err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		b.CreatedAt = tx.Now
		b.DocumentID = id.New(id.Document)
		document.Create(tx, document.New{
			ID: b.DocumentID, VersionID: id.New(id.DocumentVersion), WorkspaceID: b.WorkspaceID, OwnerID: b.ID, AuthorID: caller.ActorID, Content: in.Instructions,
		})
		if _, err := tx.NewInsert().Model(b).Exec(ctx); err != nil {
			return explainNameConflict(b, err)
		}
		secret, err = issue(ctx, tx, caller, newToken(tx, caller, botToken, b.ID, "first token", nil))
		return err
	})
	return b, secret, err
}

// UpdateBot changes a bot that is not archived.
func (s *Service) UpdateBot(ctx context.Context, tx *db.Tx, botID id.ID, changes BotChanges) (*engine.Bot, error) {
	b, err := lockAsAdmin(ctx, tx, botID, "NO KEY UPDATE")
	if err != nil {
		return nil, err
	}
	if err := fault.First(b.RequireActive(""), s.apply(b, changes)); err != nil {
		return nil, err
	}
	_, err = tx.NewUpdate().Model(b).WherePK().Exec(ctx)
	return b, explainNameConflict(b, err)
}

// ArchiveBot revokes a bot's tokens and stops it from getting new work. It waits for the transactions that have pinned
// the bot, so all the bot's work is visible once tx has committed.
func ArchiveBot(ctx context.Context, tx *db.Tx, botID id.ID) (*engine.Bot, error) {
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

// PinBot prevents a bot from being archived until tx ends, and fails if it is already archived. It does not wait for
// claims.
func PinBot(ctx context.Context, tx *db.Tx, workspaceID id.ID, field string, botID id.ID) error {
	b, err := lockBot(ctx, tx, workspaceID, field, botID, "KEY SHARE")
	if err != nil {
		return err
	}
	return b.RequireActive(field)
}

// ReleaseHold ends the hold that was put on a bot when its quota ran out.
func ReleaseHold(ctx context.Context, tx *db.Tx, botID id.ID) (*engine.Bot, error) {
	b, err := lockAsAdmin(ctx, tx, botID, "NO KEY UPDATE")
	if err != nil {
		return nil, err
	}
	b.HeldUntil = nil
	_, err = tx.NewUpdate().Model(b).Column("held_until").WherePK().Exec(ctx)
	return b, err
}

// lockAsAdmin locks the bot that an admin's mutation names as its "id".
func lockAsAdmin(ctx context.Context, tx *db.Tx, botID id.ID, strength string) (*engine.Bot, error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	return lockBot(ctx, tx, caller.WorkspaceID, "id", botID, strength)
}

func lockBot(ctx context.Context, tx *db.Tx, workspaceID id.ID, field string, botID id.ID, strength string) (*engine.Bot, error) {
	b, err := db.One[engine.Bot](ctx, db.Select[engine.Bot](tx, workspaceID).Where("id = ?", botID).For(strength))
	if b == nil && err == nil {
		err = fault.NotFound(field, id.Bot, botID)
	}
	return b, err
}

// CheckBotAccess fails if the caller is a bot that asks for another bot's instructions.
func CheckBotAccess(ctx context.Context, b *engine.Bot) error {
	caller, err := auth.From(ctx)
	if err == nil && caller.IsBot() && caller.ActorID != b.ID {
		return fault.Forbidden("a bot may not read another bot's instructions; leave this field out")
	}
	return err
}

func (s *Service) apply(b *engine.Bot, changes BotChanges) error {
	if changes.Name != nil {
		b.Name = strings.TrimSpace(*changes.Name)
	}
	if changes.MaxConcurrency != nil {
		b.MaxConcurrency = *changes.MaxConcurrency
	}
	return fault.First(text.CheckName("name", b.Name), fault.Range("maxConcurrency", b.MaxConcurrency, 1, maxConcurrency),
		s.setEndpoint(b, changes.Endpoint))
}

func explainNameConflict(b *engine.Bot, err error) error {
	if db.Violates(err, "bots_name") {
		return fault.New(fault.CodeConflict, "name", "a bot named %q exists already; choose another name", b.Name)
	}
	return err
}
