package engine

import (
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/record"
)

// BotKind is how a bot gets its work.
type BotKind string

// WebhookBot is the kind that has its work posted to it. The other kind claims its work.
const WebhookBot BotKind = "WEBHOOK"

// Bot is who does the work.
type Bot struct {
	record.Row
	Name           string
	Kind           BotKind
	MaxConcurrency int
	DocumentID     id.ID
	CreatedAt      time.Time
	// HeldUntil is when its spent quota is reset. It may have passed.
	HeldUntil  *time.Time
	ArchivedAt *time.Time

	EndpointURL, EndpointAgentID string `bun:",nullzero"`
	EndpointSecret               []byte // encrypted
}

// Revision changes with each setting that an admin edits.
func (b *Bot) Revision() string {
	return record.Revision(b.Name, b.MaxConcurrency, b.EndpointURL, b.EndpointAgentID, b.EndpointSecret)
}

// HeldAt reports whether a spent quota keeps the bot from starting work at a time.
func (b *Bot) HeldAt(t time.Time) bool { return b.HeldUntil != nil && b.HeldUntil.After(t) }

// RequireActive refuses an archived bot. field is the input that named it, if any.
func (b *Bot) RequireActive(field string) error {
	if b.ArchivedAt != nil {
		return fault.New(fault.CodeConflict, field, "the bot %q is archived; use another", b.Name)
	}
	return nil
}

// RequirePull refuses to let a webhook bot fetch work, which would then reach it twice.
func (b *Bot) RequirePull() error {
	if b.Kind == WebhookBot {
		return fault.Conflict("the bot %q gets its work at its endpoint; to claim work or to run a runner, use a PULL bot", b.Name)
	}
	return nil
}

// activeBot returns a bot that is not archived, and cannot be until the change is committed.
func (c *Change) activeBot(workspaceID id.ID, field string, botID id.ID) (*Bot, error) {
	bot := read(c, PinnedBots, botID)
	if bot == nil || bot.WorkspaceID != workspaceID || !c.Actor.Scope.CoversBot(botID) {
		return nil, fault.NotFound(field, id.Bot, botID)
	}
	return bot, bot.RequireActive(field)
}

// isBotActive is activeBot for what follows the end of an execution, which must not fail because its bot has just been archived.
func (c *Change) isBotActive(botID id.ID) bool { return read(c, PinnedBots, botID).ArchivedAt == nil }
