package task

import (
	"context"
	"time"

	"github.com/errand/errand/internal/account"
	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/text"
)

// report runs a bot's rule on its own execution, which the first report claims.
//
// The rule calls c.open before it changes anything. That is not done here, because a
// repeat of a report that landed must succeed even after the execution has finished.
func (s *Service) report(ctx context.Context, executionID id.ID, rule func(*change) error) (*Execution, error) {
	caller, err := auth.Bot(ctx)
	if err != nil {
		return nil, err
	}
	c, err := s.transact(ctx, caller, func(c *change) error {
		bot, err := c.lockBotIfUnclaimed(ctx, executionID)
		if err != nil {
			return err
		}
		if err := c.lockExecution(ctx, "executionId", executionID); err != nil {
			return err
		}
		switch {
		case c.run.LeaseSeconds != 0 && caller.ExecutionID == "":
			return fault.Forbidden("this execution was claimed with a lease; report with the secret that the claim gave")
		case !c.run.claimed():
			if err := c.claimLocked(ctx, claimant{bot: bot}); err != nil {
				return err
			}
		}
		return rule(c)
	})
	return c.run, err
}

// lockBotIfUnclaimed takes the lock that a claim needs, before the task's.
// A claim is never undone, so it is safe to look before locking.
func (c *change) lockBotIfUnclaimed(ctx context.Context, executionID id.ID) (bot *account.Bot, err error) {
	if c.caller.ExecutionID != "" {
		return bot, nil // a secret comes from a claim
	}
	needed, err := executionsOf(c, c.caller).Where("id = ? AND started_at IS NULL", executionID).Exists(ctx)
	if needed {
		bot, err = account.LockBot(ctx, c.Tx, c.caller.WorkspaceID, c.caller.ActorID)
	}
	return bot, err
}

// open refuses a report on a finished execution. This is how a stale agent learns to stop.
func (c *change) open() error {
	if c.run.finished() {
		return errFinished(c.run)
	}
	return nil
}

// openToLastWords is open, but lets the execution's secret through after the end, so that a stopped run still shows its cost and its output.
func (c *change) openToLastWords() error {
	if c.caller.ExecutionID != "" {
		return nil
	}
	return c.open()
}

func errFinished(run *Execution) error {
	return fault.Conflict("this execution is %s already; stop working on it", run.Status)
}

// RenewLease extends an execution's lease, if it has one, by its length from now.
func (s *Service) RenewLease(ctx context.Context, executionID id.ID) (*Execution, error) {
	return s.report(ctx, executionID, func(c *change) error {
		c.run.renewLease(c.Now)
		return c.open()
	})
}

func (e *Execution) renewLease(from time.Time) {
	if e.LeaseSeconds != 0 {
		e.LeaseExpiresAt = new(from.Add(time.Duration(e.LeaseSeconds) * time.Second))
	}
}

// DeclinePause resumes an execution whose agent cannot halt, and says so in its channel.
func (s *Service) DeclinePause(ctx context.Context, executionID id.ID, reason string) (*Execution, error) {
	return s.report(ctx, executionID, func(c *change) error {
		if c.run.Status != Paused {
			return c.open()
		}
		c.run.Status = InProgress
		return c.addMessages(ctx, c.newMessage(Text, text.MendBody("Cannot pause: "+reason), ""))
	})
}
