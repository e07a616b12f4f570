package task

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
)

// report runs a bot's rule on its own execution, which the first report claims.
//
// The rule calls c.open before it changes anything. That is not done here, because a
// repeated key, or the same finish, gives its first result even after the execution has ended.
func (s *Service) report(ctx context.Context, executionID id.ID, rule func(*change) error) (*Execution, error) {
	return s.reportLocking(ctx, executionID, false, rule)
}

// reportLocking is report for a rule that may change the bot, whose lock then comes before the task's.
func (s *Service) reportLocking(ctx context.Context, executionID id.ID, changesBot bool, rule func(*change) error) (*Execution, error) {
	caller, err := auth.Bot(ctx)
	if err != nil {
		return nil, err
	}
	var run *Execution
	_, err = s.transact(ctx, caller, func(c *change) error {
		var who claimant
		claims, err := c.wouldClaim(ctx, executionID)
		if err == nil && (claims || changesBot) {
			err = c.lockBot(ctx, &who)
		}
		if err != nil {
			return err
		}
		if err := c.lockExecution(ctx, "executionId", executionID); err != nil {
			return err
		}
		switch run = c.run; {
		case c.run.LeaseSeconds != 0 && caller.ExecutionID == "":
			return fault.Forbidden("this execution was claimed with a lease; report with the secret that the claim gave")
		case !c.run.claimed():
			if err := c.claimLocked(ctx, who); err != nil {
				return err
			}
		}
		return rule(c)
	})
	return run, err
}

// wouldClaim reports whether a report would be the execution's claim, which needs the
// bot's lock before the task's. A claim is never undone, so it is safe to look before locking.
func (c *change) wouldClaim(ctx context.Context, executionID id.ID) (bool, error) {
	if c.caller.ExecutionID != "" {
		return false, nil // a secret comes from a claim
	}
	return executionsOf(c, c.caller).Where("id = ? AND started_at IS NULL", executionID).Exists(ctx)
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
