package task

import (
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
	return s.reportOnMessage(ctx, messageID, (*engine.Change).Acknowledge)
}

// ReturnMessage queues a message that a bot acknowledged, but that its agent had not read when the execution ended.
func (s *Service) ReturnMessage(ctx context.Context, messageID id.ID) (*engine.Message, error) {
	return s.reportOnMessage(ctx, messageID, (*engine.Change).ReturnMessage)
}

// reportOnMessage applies a bot's rule to a message that a person wrote to it.
func (s *Service) reportOnMessage(
	ctx context.Context, messageID id.ID, rule func(*engine.Change, *engine.Execution, id.ID) (*engine.Message, error),
) (*engine.Message, error) {
	if _, err := auth.Bot(ctx); err != nil {
		return nil, err
	}
	m, err := find(ctx, s.Messages, "id", id.Message, messageID)
	if err != nil {
		return nil, err
	}
	if m.AuthorID.Kind() != id.User {
		return nil, fault.Invalid("id", "is not a person's message; only those are acknowledged")
	}
	return report(ctx, s, m.ExecutionID, store.ForSession, func(c *engine.Change, e *engine.Execution) (*engine.Message, error) { return rule(c, e, messageID) })
}
