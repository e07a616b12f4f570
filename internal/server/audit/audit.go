// Package audit records who changed a workspace's members, tokens, bots, rules and webhooks. Unlike events, its entries
// are never pruned.
package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
)

// Action is the kind of change that an entry records. The schema describes each. They are stored, so a name never changes.
type Action string

// The actions.
const (
	MemberAdded       Action = "MEMBER_ADDED"
	MemberChanged     Action = "MEMBER_CHANGED"
	MemberRemoved     Action = "MEMBER_REMOVED"
	InvitationCreated Action = "INVITATION_CREATED"
	InvitationRevoked Action = "INVITATION_REVOKED"
	TokenCreated      Action = "TOKEN_CREATED"
	TokenRevoked      Action = "TOKEN_REVOKED"
	BotCreated        Action = "BOT_CREATED"
	BotChanged        Action = "BOT_CHANGED"
	BotArchived       Action = "BOT_ARCHIVED"
	DailyCapChanged   Action = "DAILY_CAP_CHANGED"
	RuleAdded         Action = "RULE_ADDED"
	RuleRemoved       Action = "RULE_REMOVED"
	WebhookCreated    Action = "WEBHOOK_CREATED"
	WebhookChanged    Action = "WEBHOOK_CHANGED"
	WebhookDeleted    Action = "WEBHOOK_DELETED"
)

// Entry is one change.
type Entry struct {
	bun.BaseModel `bun:"table:audit_entries"`
	record.Row
	record.Listed
	At          time.Time
	ActorID     id.ID
	Action      Action
	SubjectID   id.ID
	Description string
}

// Log writes and reads the entries of all workspaces.
type Log struct {
	DB     *db.DB
	Events *eventlog.Log
}

// Record adds an entry, and its event, if tx commits. The description must hold no secret.
func (l Log) Record(tx *db.Tx, actor auth.Caller, action Action, subjectID id.ID, format string, args ...any) {
	e := &Entry{
		Row: record.NewRow(id.AuditEntry, actor.WorkspaceID), At: tx.Now, ActorID: actor.ActorID, Action: action, SubjectID: subjectID,
		Description: fmt.Sprintf(format, args...),
	}
	tx.Queue(db.Insert(e))
	l.Events.Append(tx, eventlog.Record{
		WorkspaceID: e.WorkspaceID, Type: eventlog.AuditEntryAdded, At: e.At, ActorID: e.ActorID,
		Data: text.JSON(db.JSON(engine.Facts{Action: string(action), SubjectID: subjectID, Description: e.Description})),
	})
}

// Page returns a page of the workspace's entries, newest first. It needs an admin.
func (l Log) Page(ctx context.Context, r keyset.Request) (*keyset.Page[Entry], error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	return keyset.Read[Entry](ctx, db.Select[Entry](l.DB, caller.WorkspaceID), keyset.NewestFirst, r)
}

// Changed names the things that differ, given whether each does, as "name and endpoint". It is empty if none does.
func Changed(differs map[string]bool) string {
	maps.DeleteFunc(differs, func(_ string, isChanged bool) bool { return !isChanged })
	return english.WordSeries(slices.Sorted(maps.Keys(differs)), "and")
}
