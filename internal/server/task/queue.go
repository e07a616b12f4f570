package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// AddPretask puts a prompt last in a queue.
func (s *Service) AddPretask(ctx context.Context, in engine.NewPretask) (*engine.Pretask, error) {
	return inSession(ctx, s, "sessionId", in.SessionID, func(c *engine.Change, session *engine.Session) (*engine.Pretask, error) {
		return c.AddPretask(session, in)
	})
}

// UpdatePretask rewrites a pending pretask.
func (s *Service) UpdatePretask(ctx context.Context, pretaskID id.ID, content string, ifRevision *string) (*engine.Pretask, error) {
	return s.changePretask(ctx, pretaskID, func(c *engine.Change, session *engine.Session) (*engine.Pretask, error) {
		if err := c.CheckPretaskRevision(pretaskID, ifRevision); err != nil {
			return nil, err
		}
		return c.UpdatePretask(session, pretaskID, content)
	})
}

// DeletePretask removes a pending pretask.
func (s *Service) DeletePretask(ctx context.Context, pretaskID id.ID) error {
	_, err := s.changePretask(ctx, pretaskID, func(c *engine.Change, session *engine.Session) (*engine.Pretask, error) {
		return nil, c.DeletePretask(session, pretaskID)
	})
	return err
}

// CompletePretask takes a pretask out of its queue without running it.
func (s *Service) CompletePretask(ctx context.Context, pretaskID id.ID) (*engine.Pretask, error) {
	return s.changePretask(ctx, pretaskID, func(c *engine.Change, session *engine.Session) (*engine.Pretask, error) {
		return c.CompletePretask(session, pretaskID)
	})
}

func (s *Service) changePretask(
	ctx context.Context, pretaskID id.ID, rule func(*engine.Change, *engine.Session) (*engine.Pretask, error),
) (*engine.Pretask, error) {
	p, err := findAsMember(ctx, s.Pretasks, "id", id.Pretask, pretaskID)
	if err != nil {
		return nil, err
	}
	return inSession(ctx, s, "id", p.SessionID, rule)
}

// ReorderPretasks puts the named pretasks first, in that order.
func (s *Service) ReorderPretasks(ctx context.Context, sessionID id.ID, pretaskIDs []id.ID) (*engine.Session, error) {
	return s.changeSession(ctx, "sessionId", sessionID, func(c *engine.Change, session *engine.Session) error { return c.ReorderPretasks(session, pretaskIDs) })
}

// SetAutoExecute sets whether a queue advances automatically.
func (s *Service) SetAutoExecute(ctx context.Context, sessionID id.ID, enabled bool) (*engine.Session, error) {
	return s.changeSession(ctx, "sessionId", sessionID, func(c *engine.Change, session *engine.Session) error { return c.SetAutoExecute(session, enabled) })
}

// RunNextPretask lifts a hold, and starts an idle session's first pretask.
func (s *Service) RunNextPretask(ctx context.Context, sessionID id.ID, idempotencyKey string) (*engine.Session, error) {
	return s.changeSession(ctx, "sessionId", sessionID, func(c *engine.Change, session *engine.Session) error {
		return c.RunNextPretask(session, idempotencyKey)
	})
}

// RetryPrompt lifts a hold, and runs the prompt that did not complete again.
func (s *Service) RetryPrompt(ctx context.Context, sessionID id.ID, idempotencyKey string) (*engine.Session, error) {
	return s.changeSession(ctx, "sessionId", sessionID, func(c *engine.Change, session *engine.Session) error { return c.RetryPrompt(session, idempotencyKey) })
}

// SkipPrompt takes the prompt that did not complete out of its queue, which then advances.
func (s *Service) SkipPrompt(ctx context.Context, sessionID id.ID, idempotencyKey string) (*engine.Session, error) {
	return s.changeSession(ctx, "sessionId", sessionID, func(c *engine.Change, session *engine.Session) error { return c.SkipPrompt(session, idempotencyKey) })
}
