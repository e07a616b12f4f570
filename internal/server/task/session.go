package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/store"
)

// OpenSession returns the session of an agent's conversation, and creates it if there is none.
func (s *Service) OpenSession(ctx context.Context, in engine.NewSession) (session *engine.Session, err error) {
	err = s.asMember(ctx, func(tx *store.Tx, _ auth.Caller) error {
		err := apply(ctx, tx, &session, func(c *engine.Change) (*engine.Session, error) { return c.OpenSession(in) })
		if err != nil || session.BotID != "" {
			return err
		}
		sessionID := session.ID
		if err := lockSession(ctx, tx, "externalId", sessionID); err != nil {
			return err
		}
		return tx.Apply(ctx, func(c *engine.Change) error {
			session = c.Session(sessionID)
			c.AssignBot(session, in)
			return nil
		})
	})
	return orNone(session, err)
}

// ReleaseSession frees a session from its terminal, or else from its runner.
func (s *Service) ReleaseSession(ctx context.Context, sessionID id.ID) (*engine.Session, error) {
	return s.changeSession(ctx, "id", sessionID, (*engine.Change).ReleaseSession)
}

// DeleteSession removes a session that never ran, with its queue.
func (s *Service) DeleteSession(ctx context.Context, sessionID id.ID) error {
	return s.asMember(ctx, func(tx *store.Tx, _ auth.Caller) error {
		if err := lockSession(ctx, tx, "id", sessionID); err != nil {
			return err
		}
		return s.deleteSessions(ctx, tx, func(c *engine.Change) ([]id.ID, error) {
			return []id.ID{sessionID}, c.DeleteSession(c.Session(sessionID))
		})
	})
}

// SendPrompt gives a session a prompt ahead of its queue: as a message if it is running, or else as an execution.
func (s *Service) SendPrompt(ctx context.Context, sessionID id.ID, content, idempotencyKey string) (*engine.SentPrompt, error) {
	return inSession(ctx, s, "sessionId", sessionID, func(c *engine.Change, session *engine.Session) (*engine.SentPrompt, error) {
		return c.SendPrompt(session, content, idempotencyKey)
	})
}

// Revert has a session's runner undo one prompt's changes.
func (s *Service) Revert(ctx context.Context, subtaskID id.ID, idempotencyKey string) (*engine.Execution, error) {
	subtask, err := findAsMember(ctx, s.Subtasks, "id", id.Subtask, subtaskID)
	if err != nil {
		return nil, err
	}
	return inSession(ctx, s, "id", subtask.SessionID, func(c *engine.Change, session *engine.Session) (*engine.Execution, error) {
		return c.Undo(session, subtaskID, idempotencyKey)
	})
}
