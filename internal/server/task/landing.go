package task

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/store"
)

// Land has a session's runner merge its work, push it, or open a pull request.
func (s *Service) Land(ctx context.Context, in engine.LandRequest) (*engine.Execution, error) {
	return inSession(ctx, s, "sessionId", in.SessionID, func(c *engine.Change, session *engine.Session) (*engine.Execution, error) {
		return c.Land(session, in)
	})
}

// Accept takes a session's work out of the inbox as good.
func (s *Service) Accept(ctx context.Context, sessionID id.ID) (*engine.Session, error) {
	return s.changeSession(ctx, "id", sessionID, (*engine.Change).Accept)
}

// Discard takes a session's work out of the inbox as unwanted.
func (s *Service) Discard(ctx context.Context, sessionID id.ID) (*engine.Session, error) {
	return s.changeSession(ctx, "id", sessionID, (*engine.Change).Discard)
}

// ReportBranch records how a session's branch stands to its base.
func (s *Service) ReportBranch(ctx context.Context, in engine.BranchReport) (*engine.Session, error) {
	return s.asSessionsBot(ctx, in.SessionID, func(c *engine.Change, session *engine.Session) error { return c.ReportBranch(session, in) })
}

// ReportPullRequest records how a session's pull request stands, and queues its new feedback.
func (s *Service) ReportPullRequest(ctx context.Context, in engine.PullRequestReport) (*engine.Session, error) {
	return s.asSessionsBot(ctx, in.SessionID, func(c *engine.Change, session *engine.Session) error { return c.ReportPullRequest(session, in) })
}

// asSessionsBot applies a rule to one of the calling bot's sessions. It needs the bot's own token, which no agent has.
func (s *Service) asSessionsBot(ctx context.Context, sessionID id.ID, rule func(*engine.Change, *engine.Session) error) (session *engine.Session, err error) {
	caller, err := auth.WholeBot(ctx)
	if err != nil {
		return nil, err
	}
	err = s.store.Transact(ctx, caller, func(tx *store.Tx) error {
		if err := lockSession(ctx, tx, "sessionId", sessionID); err != nil {
			return err
		}
		return tx.Apply(ctx, func(c *engine.Change) error {
			if session = c.Session(sessionID); session.BotID != caller.ActorID {
				return fault.NotFound("sessionId", id.Session, sessionID)
			}
			return rule(c, session)
		})
	})
	return orNone(session, err)
}
