package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/infra/db"
)

func (s *Service) handleDispatch(ctx context.Context, executionID id.ID) error {
	return s.supervise(ctx, executionID, func(c *change) error {
		// Nobody has been promised this: a crash that undoes it brings its job back too. And whatever
		// follows from it, such as its event's number or a claim, puts it on disk with itself.
		if err := c.Unflushed(ctx); err != nil {
			return err
		}
		return c.dispatchWhenDue(ctx)
	})
}

// dispatchWhenDue dispatches the execution, or else sets its job for the end of its backoff and of its bot's hold.
func (c *change) dispatchWhenDue(ctx context.Context) error {
	bot, err := db.One[account.Bot](ctx, db.Select[account.Bot](c, c.run.WorkspaceID).Where("id = ?", c.run.BotID))
	if err != nil {
		return err
	}
	if wait := c.run.delay(bot, c.Now); wait != nil && c.run.DispatchedAt == nil {
		c.setJob(dispatchJob, c.run.ID, *wait.Until)
	} else {
		c.dispatch()
	}
	return nil
}

// dispatch tells the execution's bot that there is work, once.
func (c *change) dispatch() {
	if c.run.DispatchedAt == nil && !c.run.finished() {
		c.run.DispatchedAt, c.run.NotBefore = &c.Now, nil
		c.emit(ExecutionDispatched, Facts{})
		c.events[len(c.events)-1].ActorID = "" // the server's doing, also when a claim overtook the job
	}
}
