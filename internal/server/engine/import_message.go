package engine

import (
	"math"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// ImportedMessages are consecutive messages of a subtask that ran outside Errand.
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

// ImportMessages keeps a subtask's messages for as far as they match the given ones, and replaces the rest.
func (c *Change) ImportMessages(s *Session, in ImportedMessages) (*Subtask, error) {
	if len(in.Messages) > maxMessagesPerCall {
		return nil, errTooManyMessages
	}
	if err := fault.First(fault.Range("offset", in.Offset, 0, math.MaxInt32), text.CheckLine("fingerprint", in.Fingerprint)); err != nil {
		return nil, err
	}
	// One stored message before these shows that they leave no gap, and one after them shows whether any are left over.
	before := min(in.Offset, 1)
	around := MessageRange{SubtaskID: in.SubtaskID, Offset: in.Offset - before, Limit: before + len(in.Messages) + 1}
	c.need(Subtasks.Key(in.SubtaskID), SubtaskPrompts.Key(in.SubtaskID), SubtaskMessages.Key(around))
	subtask := get(c, Subtasks, in.SubtaskID)
	if subtask == nil { // another import has just shortened the session
		return nil, fault.NotFound("subtaskId", id.Subtask, in.SubtaskID)
	}
	if err := subtask.requireRanOutside("subtaskId"); err != nil {
		return nil, err
	}
	stored := read(c, SubtaskMessages, around)
	if len(stored) < before {
		return nil, fault.Invalid("offset", "is past the subtask's last message; send the earlier ones first")
	}
	subtask.ImportFingerprint = in.Fingerprint
	c.syncMessages(s, subtask, stored[before:], in)
	return c.withPrompt(subtask), nil
}

func (c *Change) syncMessages(s *Session, subtask *Subtask, stored []*Message, in ImportedMessages) {
	wanted := make([]*Message, len(in.Messages))
	for i, m := range in.Messages {
		wanted[i] = &Message{
			Row: c.newRow(id.Message, s.WorkspaceID), SessionID: s.ID, SubtaskID: subtask.ID,
			Kind: m.Kind, Body: text.SanitizeBody(m.Body), Data: m.Data.Bounded(), CreatedAt: c.timeOrNow(m.Timestamp),
		}
	}
	for len(stored) > 0 && len(wanted) > 0 && stored[0].hasSameContent(wanted[0]) {
		stored, wanted = stored[1:], wanted[1:]
	}
	if len(wanted) == 0 && (len(stored) == 0 || !in.Last) {
		return
	}
	c.emitForSession(s, SubtaskUpdated, Facts{SubtaskID: subtask.ID})
	if len(stored) > 0 {
		c.effects.TruncateMessages = append(c.effects.TruncateMessages, stored[0])
	}
	for _, m := range wanted {
		c.insert(m)
	}
}

func (m *Message) hasSameContent(other *Message) bool {
	return m.Kind == other.Kind && m.Body == other.Body && m.Data == other.Data
}
