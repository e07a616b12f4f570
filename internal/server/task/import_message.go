package task

import (
	"context"
	"math"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// ImportedMessages are a run of the messages of a subtask that ran outside Errand.
type ImportedMessages struct {
	SubtaskID id.ID
	// Offset is how many come before these.
	Offset   int
	Messages []*ImportedMessage
	// Last is whether none come after these.
	Last        bool
	Fingerprint string
}

// ImportedMessage is something that an agent said or did outside Errand.
type ImportedMessage struct {
	Body      string
	Kind      MessageKind
	Data      text.JSON
	Timestamp *time.Time
}

// ImportMessages keeps a subtask's messages for as far as they agree with the given ones, and replaces the rest.
func (s *Service) ImportMessages(ctx context.Context, in ImportedMessages) (*Subtask, error) {
	caller, err := auth.Person(ctx, controller)
	if err != nil {
		return nil, err
	}
	if len(in.Messages) > maxReportedMessages {
		return nil, fault.Limit("messages", "may hold at most %d; send the rest in another call", maxReportedMessages)
	}
	subtask, err := db.One[Subtask](ctx, subtasksOf(s.db, caller).Where("id = ?", in.SubtaskID))
	if subtask == nil && err == nil {
		err = fault.NotFound("subtaskId", id.Subtask, in.SubtaskID)
	}
	if err = fault.First(err, fault.Range("offset", in.Offset, 0, math.MaxInt32), text.CheckLine("fingerprint", in.Fingerprint)); err != nil {
		return nil, err
	}
	_, err = s.actOnSession(ctx, "subtaskId", subtask.SessionID, func(c *change) error {
		if err := subtask.ranOutside("subtaskId"); err != nil {
			return err
		}
		subtask.ImportFingerprint = in.Fingerprint
		result, err := c.NewUpdate().Model(subtask).Column("import_fingerprint").WherePK().Returning("NULL").Exec(ctx)
		if err != nil {
			return err
		}
		if n, _ := result.RowsAffected(); n == 0 { // another import has just shortened the session
			return fault.NotFound("subtaskId", id.Subtask, in.SubtaskID)
		}
		return c.placeMessages(ctx, subtask, in)
	})
	return subtask, err
}

func (c *change) placeMessages(ctx context.Context, subtask *Subtask, in ImportedMessages) error {
	// One before the run shows that it leaves no gap, and one after it whether any are left over.
	before := min(in.Offset, 1)
	stored, err := db.All[Message](ctx, c.NewSelect().Model((*Message)(nil)).Where("subtask_id = ?", subtask.ID).
		Order("position").Offset(int64(in.Offset-before)).Limit(int64(before+len(in.Messages)+1)))
	if err != nil {
		return err
	}
	if len(stored) < before {
		return fault.Invalid("offset", "is past the subtask's last message; send the earlier ones first")
	}
	stored, wanted := stored[before:], make([]*Message, len(in.Messages))
	for i, m := range in.Messages {
		wanted[i] = &Message{
			Row: db.NewRow(id.Message, subtask.WorkspaceID), SessionID: subtask.SessionID, SubtaskID: subtask.ID,
			Kind: m.Kind, Body: text.SanitizeBody(m.Body), Data: m.Data.Bounded(), CreatedAt: c.orNow(m.Timestamp),
		}
	}
	for len(stored) > 0 && len(wanted) > 0 && stored[0].saysTheSame(wanted[0]) {
		stored, wanted = stored[1:], wanted[1:]
	}
	if len(wanted) == 0 && (len(stored) == 0 || !in.Last) {
		return nil
	}
	c.emitForSession(SubtaskUpdated, c.session, Facts{SubtaskID: subtask.ID})
	if len(stored) > 0 {
		if _, err := c.ExecContext(ctx, "DELETE FROM messages WHERE subtask_id = ? AND position >= ?", subtask.ID, stored[0].Position); err != nil {
			return err
		}
	}
	if len(wanted) > 0 {
		_, err = c.NewInsert().Model(&wanted).Returning("NULL").Exec(ctx)
	}
	return err
}

func (m *Message) saysTheSame(other *Message) bool {
	return m.Kind == other.Kind && m.Body == other.Body && m.Data == other.Data
}
