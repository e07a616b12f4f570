package task

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/task/query"
	"github.com/errand/errand/internal/server/task/store"
)

const maxHeartbeatExecutions = 1000

// Heartbeat is what a runner has to act on.
type Heartbeat struct {
	HasWork        bool
	UndisturbedIDs []id.ID
}

// Heartbeat keeps a runner of the calling bot online, and renews the leases of those of the executions that it holds.
func (s *Service) Heartbeat(ctx context.Context, runnerID id.ID, executionIDs []id.ID) (*Heartbeat, error) {
	caller, err := auth.WholeBot(ctx)
	if err != nil {
		return nil, err
	}
	if len(executionIDs) > maxHeartbeatExecutions {
		return nil, fault.Limit("executionIds", "may hold at most %d ids; send the rest in another call", maxHeartbeatExecutions)
	}
	var (
		beat    Heartbeat
		isKnown bool
	)
	// A crash may undo this, since the next heartbeat repeats it.
	err = s.db.Send(ctx, db.SQL(`UPDATE runners SET last_seen_at = $3, has_left = false WHERE id = $1 AND bot_id = $2 AND `+db.Unflushed+`
		RETURNING true, (SELECT position FROM executions WHERE bot_id = $2 AND dispatched_at IS NOT NULL AND `+query.UnclaimedSQL+`
			ORDER BY position LIMIT 1) IS NOT NULL`, runnerID, caller.ActorID, s.db.Now()).Scan(&isKnown, &beat.HasWork))
	if !isKnown {
		return nil, fault.First(err, fault.NotFound("runnerId", id.Runner, runnerID))
	}
	for _, executionID := range executionIDs { // Each has a transaction of its own, so that no lock is held while waiting for another.
		var isUndisturbed bool
		err := s.store.Transact(ctx, caller, func(tx *store.Tx) error {
			tx.Queue(db.SQL("SELECT set_config('lock_timeout', '250ms', true)"))
			return applyIfUnfinished(ctx, tx, executionID, store.ForHeartbeat, func(c *engine.Change, e *engine.Execution) error {
				isUndisturbed = c.Heartbeat(e, runnerID)
				return nil
			})
		})
		// One that is locked or fails must not hold up the runner, which then renews that lease by itself.
		if err == nil && isUndisturbed {
			beat.UndisturbedIDs = append(beat.UndisturbedIDs, executionID)
		}
	}
	return &beat, ctx.Err()
}
