package query

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

// MessagesOfAttempts is Messages, but an execution's secret also finds those of the other attempts at its prompt.
func (s *Reader) MessagesOfAttempts(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Message, error) {
	return byID[engine.Message](ctx, s, func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		if caller.ExecutionID == "" {
			return partsOf[engine.Message](conn, caller)
		}
		return db.Select[engine.Message](conn, caller.WorkspaceID).
			Where("(SELECT first_attempt_id FROM executions WHERE id = message.execution_id) = (?)", executionsOf(conn, caller).Column("first_attempt_id"))
	}, ids)
}
