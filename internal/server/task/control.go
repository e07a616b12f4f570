package task

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

// Start runs an upcoming task.
func (s *Service) Start(ctx context.Context, taskID id.ID, idempotencyKey string) (*Task, error) {
	return s.launch(ctx, taskID, ActionStart, idempotencyKey, func(c *change) error { return c.start(ctx, &Execution{Trigger: Manual}) })
}

// launch looks at the key before the action table, which would refuse a repeat.
func (s *Service) launch(ctx context.Context, taskID id.ID, action Action, key string, start func(*change) error) (*Task, error) {
	c, err := s.act(ctx, func(c *change) error {
		if err := c.lockTask(ctx, "id", taskID); err != nil {
			return err
		}
		_, err := c.keys(string(action)).once(ctx, key, func() (id.ID, error) {
			if err := c.task.allow(action); err != nil {
				return "", err
			}
			return taskID, start(c)
		})
		return err
	})
	return c.task, err
}

// Pause halts the task's agent and its timeout clock. With an executionID, it is refused unless that is the latest.
func (s *Service) Pause(ctx context.Context, taskID, executionID id.ID) (*Task, error) {
	return s.control(ctx, taskID, ActionPause, func(c *change) error {
		c.run.Status = Paused
		return c.expect(executionID)
	})
}

// Resume lets a paused task go on, or wait for the answers that it still lacks.
func (s *Service) Resume(ctx context.Context, taskID id.ID) (*Task, error) {
	return s.control(ctx, taskID, ActionResume, func(c *change) error {
		c.run.Status = InProgress
		return nil
	})
}

// DeclinePause resumes an execution whose agent cannot halt, and says so in its channel. A budget
// question stays pending, but the time counts as worked.
// The key keeps a late repeat from undoing the next pause.
func (s *Service) DeclinePause(ctx context.Context, executionID id.ID, reason, idempotencyKey string) (*Execution, error) {
	return s.report(ctx, executionID, func(c *change) error {
		_, err := c.runKeys("decline").once(ctx, idempotencyKey, func() (id.ID, error) {
			return executionID, fault.First(c.open(), c.declinePause(ctx, reason))
		})
		return err
	})
}

func (c *change) declinePause(ctx context.Context, reason string) error {
	if !c.run.IsHalted() || c.run.Status != Paused && c.run.CannotHalt {
		return nil
	}
	c.run.Status, c.run.CannotHalt = InProgress, c.run.BudgetQuestionID != ""
	return c.remark(ctx, "Cannot pause: "+reason)
}

// Stop ends the task's execution and, unless told to keep it, turns its schedule off.
// With an executionID, it is refused unless that is the latest.
func (s *Service) Stop(ctx context.Context, taskID, executionID id.ID, keepSchedule bool) (*Task, error) {
	return s.control(ctx, taskID, ActionStop, func(c *change) error {
		if err := c.expect(executionID); err != nil {
			return err
		}
		if !keepSchedule && c.task.ScheduleEnabled {
			c.switchSchedule(false)
			c.task.ScheduleStopped = true
		}
		return c.finish(ctx, Stopped, nil)
	})
}

// expect keeps a late click from hitting the next run.
func (c *change) expect(executionID id.ID) error {
	if executionID != "" && executionID != c.run.ID {
		return fault.New(fault.CodeConflict, "executionId", "is not the task's latest execution, which is %s; look at that one first", c.run.ID)
	}
	return nil
}

// allowOnRun is allow for an action that names its execution, which may be an earlier one.
func (c *change) allowOnRun(action Action) error {
	if c.run.ID != c.task.CurrentExecutionID {
		return fault.Conflict("this execution is %s, and its task has moved on to %s", c.run.Status, c.task.CurrentExecutionID)
	}
	return c.task.allow(action)
}
