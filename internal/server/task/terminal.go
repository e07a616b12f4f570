package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// StartTerminalTurn records a prompt that a person typed into Claude Code.
func (s *Service) StartTerminalTurn(ctx context.Context, in engine.TerminalTurn) (*engine.Subtask, error) {
	return inConversation(ctx, s, in.ExternalID, func(c *engine.Change, session *engine.Session) (*engine.Subtask, error) {
		return c.StartTerminalTurn(session, in)
	})
}

// EndTerminalTurn completes the pretask that a terminal's agent was given, and with takeNext hands over the next one if it is due.
func (s *Service) EndTerminalTurn(ctx context.Context, sessionID, subtaskID id.ID, takeNext bool, idempotencyKey string) (*engine.TurnEnd, error) {
	return inSession(ctx, s, "sessionId", sessionID, func(c *engine.Change, session *engine.Session) (*engine.TurnEnd, error) {
		return c.EndTerminalTurn(session, subtaskID, takeNext, idempotencyKey)
	})
}

// LeaveTerminal records that a session's terminal has closed.
func (s *Service) LeaveTerminal(ctx context.Context, sessionID id.ID) (*engine.Session, error) {
	return s.changeSession(ctx, "sessionId", sessionID, (*engine.Change).LeaveTerminal)
}
