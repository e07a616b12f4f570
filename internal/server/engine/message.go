package engine

import (
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/record"
)

const maxMessagesPerCall = 1000

// MessageKind is what a message holds.
type MessageKind string

// TextMessage is the kind of message that people write.
const TextMessage MessageKind = "TEXT"

// Message is something that an agent said or did, or that a person wrote to it.
type Message struct {
	record.Row
	record.Listed
	SessionID   id.ID
	ExecutionID id.ID `bun:",nullzero"`
	SubtaskID   id.ID `bun:",nullzero"`
	AuthorID    id.ID `bun:",nullzero"`
	Kind        MessageKind
	Body        string
	Data        text.JSON `bun:",nullzero"`
	// DeliveredAt is when the bot acknowledged a person's message.
	DeliveredAt *time.Time
	// ReturnedToID is set if the bot gave the message back unread while a retry waited. It is that retry, which is to give it to the agent.
	ReturnedToID id.ID `bun:",nullzero"`
	CreatedAt    time.Time
}

// isUnread reports whether it is a person's message that the bot has not acknowledged.
func (m *Message) isUnread() bool { return m.DeliveredAt == nil && m.AuthorID.Kind() == id.User }

// SendMessage writes to the agent of an unfinished execution.
func (c *Change) SendMessage(e *Execution, body string, attachments []Blob, key string) (*Message, error) {
	messageID, err := c.once(c.executionKey(e, "send", key), func() (id.ID, error) { return c.sendMessage(e, body, attachments) })
	if err != nil {
		return nil, err
	}
	return get(c, Messages, messageID), nil
}

func (c *Change) sendMessage(e *Execution, body string, attachments []Blob) (id.ID, error) {
	if err := fault.First(c.allowOnExecution(e, ActionMessage), text.CheckBody("body", body)); err != nil {
		return "", err
	}
	if text.Blank(body) && len(attachments) == 0 {
		return "", fault.Invalid("body", "must not be empty, unless a file is attached")
	}
	m := c.addMessage(e, TextMessage, body, "")
	m.SubtaskID = "" // it gets its own when it is delivered
	c.enqueueCall(e, CallMessage, m.ID)
	return m.ID, c.attach(e, m, attachments)
}

// BotMessage is a message from an agent.
type BotMessage struct {
	Body           string
	Kind           MessageKind
	Data           text.JSON
	IdempotencyKey string
}

// ReportMessages adds an agent's messages in order, except those whose keys have been used.
// The keys are shared by all attempts at a prompt, so what a runner carries over to a retry is not stored twice.
func (c *Change) ReportMessages(e *Execution, reports []BotMessage) error {
	if len(reports) > maxMessagesPerCall {
		return errTooManyMessages
	}
	keyOf := func(r BotMessage) IdempotencyKey {
		return newKey(r.IdempotencyKey, "say", e.FirstAttemptID, c.Actor.ID, e.TaskID)
	}
	var keys []Key
	for _, r := range reports {
		if err := keyOf(r).Check(); err != nil {
			return err
		}
		if r.IdempotencyKey != "" {
			keys = append(keys, KeyResults.Key(keyOf(r)))
		}
	}
	c.need(keys...)

	seen := map[string]bool{}
	for _, r := range reports {
		if seen[r.IdempotencyKey] {
			continue
		}
		seen[r.IdempotencyKey] = r.IdempotencyKey != ""
		_, err := c.once(keyOf(r), func() (id.ID, error) {
			e.SilentSince = nil
			return c.addMessage(e, r.Kind, text.SanitizeBody(r.Body), r.Data.Bounded()).ID, c.requireUnfinishedOrSecret(e)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

var errTooManyMessages = fault.Limit("messages", "may hold at most %d; send the rest in another call", maxMessagesPerCall)

// Acknowledge records that the agent has a person's message, which then becomes a subtask.
func (c *Change) Acknowledge(e *Execution, messageID id.ID) (*Message, error) {
	m := get(c, Messages, messageID)
	if m.DeliveredAt != nil {
		return m, nil
	}
	if err := e.RequireUnfinished(); err != nil {
		return nil, err
	}
	if !e.kind().hasAgent {
		return nil, fault.Invalid("id", "was sent during an undo, a landing or a run of the checks, which has no agent; leave it, and it runs next")
	}
	c.markDelivered(e, m)
	return m, nil
}

func (c *Change) markDelivered(e *Execution, m *Message) {
	c.startSubtask(e, m.Body)
	m.DeliveredAt, m.SubtaskID = new(c.Now), e.SubtaskID
}

// addNote tells people something among an execution's messages.
func (c *Change) addNote(e *Execution, body string) {
	c.addMessage(e, TextMessage, text.SanitizeBody(body), "")
}

func (c *Change) addMessage(e *Execution, kind MessageKind, body string, data text.JSON) *Message {
	m := &Message{
		Row: c.newRow(id.Message, e.WorkspaceID), SessionID: e.SessionID, ExecutionID: e.ID, SubtaskID: e.SubtaskID,
		AuthorID: c.Actor.ID, Kind: kind, Body: body, Data: data, CreatedAt: c.Now,
	}
	c.insert(m)
	c.emit(e, MessageAdded, Facts{MessageID: m.ID})
	return m
}
