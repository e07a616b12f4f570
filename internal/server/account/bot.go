package account

import (
	"context"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/idempotency"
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
	IdempotencyKey string
}

// BotChanges are changes to a bot. A nil field is left unchanged.
type BotChanges struct {
	Name           *string
	MaxConcurrency *int
	Endpoint       *Endpoint
	IfRevision     *string
}

// Bots returns bots by id. A calling bot sees only itself.
func (s *Service) Bots(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Bot, error) {
	return inWorkspace[engine.Bot](ctx, s, ids, visibleBots("id"))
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
	visibleBots("id")(q, caller)
	return db.All[engine.Bot](ctx, q)
}

// CreateBot returns a new bot and the secret of its first token.
func (s *Service) CreateBot(ctx context.Context, in NewBot) (b *engine.Bot, secret string, err error) {
	caller, err := auth.Person(ctx, auth.Admin)
	b = &engine.Bot{Row: record.NewRow(id.Bot, caller.WorkspaceID), Kind: in.Kind}
	err = fault.First(err, s.apply(b, BotChanges{Name: &in.Name, MaxConcurrency: &in.MaxConcurrency, Endpoint: in.Endpoint}), text.CheckBody("instructions", in.Instructions))
	if err != nil {
		return nil, "", err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		isRepeat, err := idempotency.Repeated(ctx, tx, caller, in.IdempotencyKey, b)
		if secret = s.secretFor(botToken, b.ID, in.IdempotencyKey); isRepeat || err != nil {
			return err
		}
		b.CreatedAt = tx.Now
		b.DocumentID = id.New(id.Document)
		document.Create(tx, document.New{
			ID: b.DocumentID, VersionID: id.New(id.DocumentVersion), WorkspaceID: b.WorkspaceID, OwnerID: b.ID, AuthorID: caller.ActorID, Content: in.Instructions,
		})
		if _, err := tx.NewInsert().Model(b).Exec(ctx); err != nil {
			return explainNameConflict(b, err)
		}
		s.audit.Record(tx, caller, audit.BotCreated, b.ID, "Created the bot %s, with its first token", b.Name)
		return issue(ctx, tx, caller, newToken(tx, caller, botToken, b.ID, "first token", nil), secret)
	})
	return b, secret, err
}

// UpdateBot changes a bot that is not archived.
func (s *Service) UpdateBot(ctx context.Context, tx *db.Tx, botID id.ID, changes BotChanges) (*engine.Bot, error) {
	caller, b, err := lockAsAdmin(ctx, tx, botID, "NO KEY UPDATE")
	if err != nil {
		return nil, err
	}
	before := *b
	if err := fault.First(b.RequireActive(""), record.CheckRevision(changes.IfRevision, b.Revision()), s.apply(b, changes)); err != nil {
		return nil, err
	}
	changed := audit.Changed(map[string]bool{
		"name": b.Name != before.Name, "concurrency": b.MaxConcurrency != before.MaxConcurrency, "endpoint": changes.Endpoint != nil,
	})
	if changed != "" {
		s.audit.Record(tx, caller, audit.BotChanged, b.ID, "Changed the %s of the bot %s", changed, before.Name)
	}
	_, err = tx.NewUpdate().Model(b).WherePK().Exec(ctx)
	return b, explainNameConflict(b, err)
}

// ArchiveBot revokes a bot's tokens and stops it from getting new work. It waits for the transactions that have pinned
// the bot, so all the bot's work is visible once tx has committed.
func (s *Service) ArchiveBot(ctx context.Context, tx *db.Tx, botID id.ID) (*engine.Bot, error) {
	caller, b, err := lockAsAdmin(ctx, tx, botID, "UPDATE")
	if err != nil || b.ArchivedAt != nil {
		return b, err
	}
	b.ArchivedAt = &tx.Now
	s.audit.Record(tx, caller, audit.BotArchived, b.ID, "Archived the bot %s, and revoked its tokens", b.Name)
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
func (s *Service) ReleaseHold(ctx context.Context, tx *db.Tx, botID id.ID) (*engine.Bot, error) {
	caller, b, err := lockAsAdmin(ctx, tx, botID, "NO KEY UPDATE")
	if err != nil {
		return nil, err
	}
	if b.HeldAt(tx.Now) {
		s.audit.Record(tx, caller, audit.BotChanged, b.ID, "Released the bot %s from its hold", b.Name)
	}
	b.HeldUntil = nil
	_, err = tx.NewUpdate().Model(b).Column("held_until").WherePK().Exec(ctx)
	return b, err
}

// lockAsAdmin locks the bot that an admin's mutation names as its "id".
func lockAsAdmin(ctx context.Context, tx *db.Tx, botID id.ID, strength string) (admin auth.Caller, b *engine.Bot, err error) {
	if admin, err = auth.Person(ctx, auth.Admin); err == nil {
		b, err = lockBot(ctx, tx, admin.WorkspaceID, "id", botID, strength)
	}
	return admin, b, err
}

func lockBot(ctx context.Context, tx *db.Tx, workspaceID id.ID, field string, botID id.ID, strength string) (*engine.Bot, error) {
	b, err := db.One[engine.Bot](ctx, db.Select[engine.Bot](tx, workspaceID).Where("id = ?", botID).For(strength))
	if b == nil && err == nil {
		err = fault.NotFound(field, id.Bot, botID)
	}
	return b, err
}

// CheckBotAccess fails if the caller is a bot that asks for another bot's instructions, or a token that is limited to other bots.
func CheckBotAccess(ctx context.Context, b *engine.Bot) error {
	caller, err := auth.From(ctx)
	if err == nil && caller.IsBot() && caller.ActorID != b.ID {
		return fault.Forbidden("a bot may not read another bot's instructions; leave this field out")
	}
	if !caller.Scope.CoversBot(b.ID) {
		return fault.Forbidden("this token is limited to other bots; leave this field out")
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
