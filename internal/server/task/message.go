package task

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/webhook/botcall"
)

const (
	maxReportedMessages = 1000
	// unread is true, in SQL, of a person's message that the agent has not acknowledged.
	unread = "delivered_at IS NULL AND starts_with(author_id, 'user_')"
)

// MessageKind is what a message holds.
type MessageKind string

// Text is the kind of message that people write.
const Text MessageKind = "TEXT"

// Message is an entry in an execution's channel.
type Message struct {
	db.Row
	keyset.Listed
	SessionID   id.ID
	ExecutionID id.ID `bun:",nullzero"`
	SubtaskID   id.ID `bun:",nullzero"`
	AuthorID    id.ID `bun:",nullzero"`
	Kind        MessageKind
	Body        string
	Data        text.JSON `bun:",nullzero"`
	DeliveredAt *time.Time
	CreatedAt   time.Time
}

// PersonMessage is a message from a person to an agent.
type PersonMessage struct {
	ExecutionID    id.ID
	Body           string
	Attachments    []Upload
	IdempotencyKey string
}

// BotMessage is a message from an agent.
type BotMessage struct {
	Body           string
	Kind           MessageKind
	Data           text.JSON
	IdempotencyKey string
}

// Messages returns messages by id.
func (s *Service) Messages(ctx context.Context, ids []id.ID) (map[id.ID]*Message, error) {
	return byID[Message](ctx, s, partsOf[Message], ids)
}

// MessageFilter picks messages. An empty field picks all.
type MessageFilter struct {
	Kinds []MessageKind
	// Undelivered picks people's messages that the agent has not acknowledged.
	Undelivered bool
}

func (f MessageFilter) scope(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	q := whereIn(partsOf[Message], "kind", f.Kinds)(conn, caller)
	if f.Undelivered {
		q.Where(unread)
	}
	return q
}

// MessagesOf returns a page of each execution's channel, oldest first.
func (s *Service) MessagesOf(ctx context.Context, executionIDs []id.ID, f MessageFilter, r keyset.Request) (map[id.ID]*keyset.Page[Message], error) {
	parent := keyset.Parent[Message]{Column: "execution_id", Of: func(m *Message) id.ID { return m.ExecutionID }}
	return listEach(ctx, s, f.scope, parent, executionIDs, keyset.OldestFirst, r)
}

// MessagesOfSubtasks returns a page of each subtask's messages, oldest first.
func (s *Service) MessagesOfSubtasks(ctx context.Context, subtaskIDs []id.ID, f MessageFilter, r keyset.Request) (map[id.ID]*keyset.Page[Message], error) {
	parent := keyset.Parent[Message]{Column: "subtask_id", Of: func(m *Message) id.ID { return m.SubtaskID }}
	return listEach(ctx, s, f.scope, parent, subtaskIDs, keyset.OldestFirst, r)
}

// Send writes to the agent of an unfinished execution.
func (s *Service) Send(ctx context.Context, in PersonMessage) (m *Message, err error) {
	_, err = s.act(ctx, func(c *change) error {
		if err := c.lockExecution(ctx, "executionId", in.ExecutionID); err != nil {
			return err
		}
		m, err = addOnce[Message](ctx, c, "send", in.IdempotencyKey, func() (id.ID, error) { return c.send(ctx, in) })
		return err
	})
	return m, err
}

func (c *change) send(ctx context.Context, in PersonMessage) (id.ID, error) {
	if err := fault.First(c.allowOnRun(ActionMessage), text.CheckBody("body", in.Body)); err != nil {
		return "", err
	}
	if text.Blank(in.Body) && len(in.Attachments) == 0 {
		return "", fault.Invalid("body", "must not be empty, unless a file is attached")
	}
	m := c.newMessage(Text, in.Body, "")
	m.SubtaskID = "" // it opens its own
	if err := c.addMessages(ctx, m); err != nil {
		return "", err
	}
	c.tell(botcall.Message, m.ID)
	return m.ID, c.attach(ctx, m, in.Attachments)
}

// ReportMessages adds an agent's messages, in order, but not those whose keys the execution has seen.
func (s *Service) ReportMessages(ctx context.Context, executionID id.ID, reports []BotMessage) (*Execution, error) {
	return s.report(ctx, executionID, func(c *change) error {
		if len(reports) > maxReportedMessages {
			return fault.Limit("messages", "may hold at most %d; send the rest in another call", maxReportedMessages)
		}
		var given []string
		for _, r := range reports {
			if r.IdempotencyKey != "" {
				given = append(given, r.IdempotencyKey)
			}
		}
		keys := c.keys("say " + string(c.run.FirstAttemptID)) // what is carried over to a retry is not stored twice
		known, err := keys.recall(ctx, given)
		if err != nil {
			return err
		}

		var messages []*Message
		fresh := map[string]id.ID{}
		for _, r := range reports {
			if key := r.IdempotencyKey; known[key] == "" && fresh[key] == "" {
				m := c.newMessage(r.Kind, text.SanitizeBody(r.Body), r.Data.Bounded())
				if messages = append(messages, m); key != "" {
					fresh[key] = m.ID
				}
			}
		}
		if len(messages) == 0 {
			return nil
		}
		if err := c.openToLastWords(); err != nil {
			return err
		}
		if err := c.addMessages(ctx, messages...); err != nil {
			return err
		}
		return keys.remember(ctx, fresh)
	})
}

// Acknowledge records that the agent has a person's message, which makes that a subtask.
func (s *Service) Acknowledge(ctx context.Context, messageID id.ID) (*Message, error) {
	m, err := s.personsMessage(ctx, messageID)
	if err != nil {
		return nil, err
	}
	_, err = s.report(ctx, m.ExecutionID, func(c *change) error {
		m, err = c.acknowledge(ctx, messageID)
		return err
	})
	return m, err
}

// personsMessage returns a message that a person wrote, to the bot that it is for.
func (s *Service) personsMessage(ctx context.Context, messageID id.ID) (*Message, error) {
	if _, err := auth.Bot(ctx); err != nil {
		return nil, err
	}
	m, err := find(ctx, s.Messages, id.Message, messageID)
	if err != nil {
		return nil, err
	}
	if m.AuthorID.Kind() != id.User {
		return nil, fault.Invalid("id", "is not a person's message; only those are acknowledged")
	}
	return m, nil
}

func (c *change) acknowledge(ctx context.Context, messageID id.ID) (*Message, error) {
	m, err := reread[Message](ctx, c, messageID)
	if err != nil || m.DeliveredAt != nil {
		return m, err
	}
	if err := c.open(); err != nil {
		return nil, err
	}
	if c.run.RevertsID != "" {
		return nil, fault.Invalid("id", "was sent during an undo, which has no agent; leave it, and it runs next")
	}
	return m, c.markDelivered(ctx, m)
}

func (c *change) markDelivered(ctx context.Context, m *Message) error {
	if err := c.openSubtask(ctx, m.Body); err != nil {
		return err
	}
	m.DeliveredAt, m.SubtaskID = &c.Now, c.run.SubtaskID
	_, err := c.NewUpdate().Model(m).Column("delivered_at", "subtask_id").WherePK().Exec(ctx)
	return err
}

// remark tells people something in the execution's channel.
func (c *change) remark(ctx context.Context, body string) error {
	return c.addMessages(ctx, c.newMessage(Text, text.SanitizeBody(body), ""))
}

func (c *change) newMessage(kind MessageKind, body string, data text.JSON) *Message {
	return &Message{
		Row: db.NewRow(id.Message, c.run.WorkspaceID), SessionID: c.run.SessionID, ExecutionID: c.run.ID, SubtaskID: c.run.SubtaskID,
		AuthorID: c.caller.ActorID, Kind: kind, Body: body, Data: data, CreatedAt: c.Now,
	}
}

func (c *change) addMessages(ctx context.Context, messages ...*Message) error {
	for _, m := range messages {
		c.emit(MessageAdded, Facts{MessageID: m.ID})
	}
	_, err := c.NewInsert().Model(&messages).Returning("NULL").Exec(ctx)
	return err
}
