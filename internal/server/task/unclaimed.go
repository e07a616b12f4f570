package task

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

const (
	// maxAbsence is how long an execution waits for a bot or a runner that is not there.
	maxAbsence = 24 * time.Hour
	// lookEvery is how often the reason for a wait is looked at. Any other than absence starts the count again.
	lookEvery = time.Hour
)

var absenceAdvice = map[WaitReason]string{
	WaitBot:     "its bot did not claim it within 24 hours; check that the bot is running",
	WaitRunner:  "its runner was offline for 24 hours; start the runner, or release the session if that is gone for good",
	WaitProject: "no runner offered its project within 24 hours; check the task's project and the runner's --project",
}

// setAbsence counts the time for which the execution is on offer and nobody takes it.
func (e *Execution) setAbsence(now time.Time) {
	if !e.claimable() || e.DispatchedAt == nil {
		e.AbsentSince = nil
	} else if e.AbsentSince == nil {
		e.AbsentSince = &now
	}
}

func (e *Execution) firstLook() time.Time {
	if e.AbsentSince == nil {
		return time.Time{}
	}
	return e.AbsentSince.Add(lookEvery)
}

// handleUnclaimed ends an execution that has waited a whole day for an absent bot, or else sets the next look.
func (s *Service) handleUnclaimed(ctx context.Context, executionID id.ID) error {
	wait, err := s.waitOf(ctx, executionID)
	if err != nil {
		return err
	}
	return s.supervise(ctx, executionID, func(c *change) error {
		if !c.passed(c.run.firstLook()) {
			return nil
		}
		if wait == nil || !wait.absence {
			c.run.AbsentSince = &c.Now
			return nil
		}
		reachableSince, err := c.reachableSince(ctx)
		if err != nil {
			return err
		}
		// After an outage, a bot gets the time to come back.
		if end := later(c.run.AbsentSince.Add(maxAbsence), reachableSince.Add(lookEvery)); !c.passed(end) {
			c.setJob(unclaimedJob, c.run.ID, c.Now.Add(min(end.Sub(c.Now), lookEvery)))
			return nil
		}
		return c.finish(ctx, TimedOut, &Failure{Code: "UNCLAIMED", Message: absenceAdvice[wait.Reason]})
	})
}

// waitOf returns an execution's wait as its bot would read it, or nil if it does not wait.
func (s *Service) waitOf(ctx context.Context, executionID id.ID) (*Wait, error) {
	e, err := db.One[Execution](ctx, s.db.NewSelect().Model((*Execution)(nil)).Where("id = ?", executionID))
	if e == nil {
		return nil, err
	}
	waits, err := s.Waits(auth.With(ctx, auth.Caller{WorkspaceID: e.WorkspaceID, ActorID: e.BotID}), []*Execution{e})
	return waits[e.ID], err
}
