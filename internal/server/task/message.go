package task

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/store"
)

// PersonMessage is a message from a person to an agent.
type PersonMessage struct {
	ExecutionID    id.ID
	Body           string
	Attachments    []Upload
	IdempotencyKey string
}

// Send writes to the agent of an unfinished execution.
func (s *Service) Send(ctx context.Context, in PersonMessage) (*engine.Message, error) {
	return inExecution(ctx, s, "executionId", in.ExecutionID, func(c *engine.Change, e *engine.Execution) (*engine.Message, error) {
		attachments, err := s.blobsOf(in.Attachments...)
		if err != nil {
			return nil, err
		}
		return c.SendMessage(e, in.Body, attachments, in.IdempotencyKey)
	})
}

// ReportMessages adds an agent's messages in order, except those whose keys have been used.
func (s *Service) ReportMessages(ctx context.Context, executionID id.ID, reports []engine.BotMessage) (*engine.Execution, error) {
	return s.reportOn(ctx, executionID, nil, func(c *engine.Change, e *engine.Execution) error { return c.ReportMessages(e, reports) })
}

// Acknowledge records that the agent has a person's message.
func (s *Service) Acknowledge(ctx context.Context, messageID id.ID) (*engine.Message, error) {
	m, _, err := findPersonsMessage(ctx, s.Messages, messageID)
	if err != nil {
		return nil, err
	}
	return report(ctx, s, m.ExecutionID, store.ForSession, func(c *engine.Change, e *engine.Execution) (*engine.Message, error) {
		return c.Acknowledge(e, messageID)
	})
}

// ReturnMessage queues a message that a bot acknowledged, but that its agent had not read when the execution ended.
// A retry takes over such messages, so its secret may return those of earlier attempts too.
func (s *Service) ReturnMessage(ctx context.Context, messageID id.ID) (*engine.Message, error) {
	m, bot, err := findPersonsMessage(ctx, s.MessagesOfAttempts, messageID)
	if err != nil {
		return nil, err
	}
	return report(ctx, s, cmp.Or(bot.ExecutionID, m.ExecutionID), store.ForSession, func(c *engine.Change, e *engine.Execution) (*engine.Message, error) {
		return c.ReturnMessage(e, messageID)
	})
}

// findPersonsMessage returns a message that a person wrote to the calling bot, and that bot.
func findPersonsMessage(ctx context.Context, fetch fetchFunc[engine.Message], messageID id.ID) (*engine.Message, auth.Caller, error) {
	bot, err := auth.Bot(ctx)
	if err != nil {
		return nil, bot, err
	}
	m, err := find(ctx, fetch, "id", id.Message, messageID)
	if err == nil && m.AuthorID.Kind() != id.User {
		err = fault.Invalid("id", "is not a person's message; only those are acknowledged")
	}
	return m, bot, err
}
