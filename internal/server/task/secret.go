package task

import (
	"context"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

// secretGrace is how long a secret outlives its execution, for the runner's last reports.
const secretGrace = 15 * time.Minute

// secretOf is derived, not stored, so that a repeated claim can give it again.
func (s *Service) secretOf(executionID id.ID) string {
	return auth.SecretPrefix + executionID.Suffix() + "_" + s.secretKey.Sign(string(executionID))
}

// Authenticate returns the caller that an execution's secret stands for.
func (s *Service) Authenticate(ctx context.Context, secret string) (auth.Caller, error) {
	suffix, signature, _ := strings.Cut(strings.TrimPrefix(secret, auth.SecretPrefix), "_")
	executionID := id.ID(string(id.Execution) + "_" + suffix)
	if !s.secretKey.Verify(string(executionID), signature) {
		return auth.Caller{}, auth.ErrRefused
	}
	callers, err := s.callers(ctx, "id = $1", executionID) // PostgreSQL plans "= ANY" for ten values
	caller, open := callers[executionID]
	if !open && err == nil {
		err = auth.ErrRefused
	}
	return caller, err
}

// Callers returns who each execution's secret stands for, leaving out those that no longer work.
func (s *Service) Callers(ctx context.Context, executionIDs []id.ID) (map[id.ID]auth.Caller, error) {
	return s.callers(ctx, "id = ANY ($1::text[])", executionIDs)
}

// callers is Callers for the executions that meet an SQL condition, in which $1 is arg.
func (s *Service) callers(ctx context.Context, condition string, arg any) (map[id.ID]auth.Caller, error) {
	open, err := db.Query[engine.Execution](ctx, s.db, db.SQL(`SELECT id, workspace_id, bot_id, task_id, session_id FROM executions
		WHERE (completed_at IS NULL OR completed_at > $2) AND `+condition, arg, s.db.Now().Add(-secretGrace)))
	callers := make(map[id.ID]auth.Caller, len(open))
	for _, e := range open {
		callers[e.ID] = auth.Caller{
			WorkspaceID: e.WorkspaceID, ActorID: e.BotID, CredentialID: e.ID,
			ExecutionID: e.ID, TaskID: e.TaskID, SessionID: e.SessionID,
		}
	}
	return callers, err
}
