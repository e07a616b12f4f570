package task

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/schedule"
)

// missedAfter is the age at which a slot counts as missed, and no longer as merely late.
const missedAfter = 5 * time.Minute

// The reasons for a RunSkipped.
const (
	skippedOverlap   = "OVERLAP"
	skippedCancelled = "CANCELLED"
	skippedMissed    = "MISSED"
)

// handleSlot deals with the slots that have come. Under the task's lock each is passed once, whichever worker gets there.
func (s *Service) handleSlot(ctx context.Context, taskID id.ID) error {
	return s.superviseTask(ctx, taskID, func(c *change) error {
		t := c.task
		if !c.passed(t.nextSlot()) {
			return nil
		}
		first := t.nextSlot()
		slot := t.Schedule.Last(first, c.Now)
		t.LastSlot, t.NextRunAt = &slot, unlessNever(t.Schedule.Next(slot))
		if tooOld := c.Now.Add(-missedAfter - time.Microsecond); t.Schedule.Missed == schedule.SkipMissed && !first.After(tooOld) {
			missed := t.Schedule.Last(first, tooOld)
			if c.emitForTask(RunSkipped, Facts{ScheduledFor: missed, Reason: skippedMissed}); missed.Equal(slot) {
				return nil
			}
		}
		switch {
		case !c.taskRuns():
			return c.runSlot(ctx, slot)
		case t.Schedule.Overlap == schedule.QueueOverlap && t.QueuedRunAt == nil:
			t.QueuedRunAt = &slot
			c.emitForTask(TaskUpdated, Facts{})
		default:
			c.emitForTask(RunSkipped, Facts{ScheduledFor: slot, Reason: skippedOverlap})
		}
		return nil
	})
}

// runQueuedSlot starts the slot that waited for the task to be free, if there is one. A pause of the task passes on to it.
func (c *change) runQueuedSlot(ctx context.Context, paused bool) error {
	slot := c.task.QueuedRunAt
	if c.task.QueuedRunAt = nil; slot == nil {
		return nil
	}
	err := c.runSlot(ctx, *slot)
	if paused && c.taskRuns() {
		c.run.Status = Paused
	}
	return err
}

// cancelSlots drops the slots that have come and not run, as the schedule is turned off or replaced.
func (c *change) cancelSlots() {
	t := c.task
	if t.QueuedRunAt != nil {
		c.emitForTask(RunSkipped, Facts{ScheduledFor: *t.QueuedRunAt, Reason: skippedCancelled})
	}
	if c.passed(t.nextSlot()) {
		c.emitForTask(RunSkipped, Facts{ScheduledFor: t.nextSlot(), Reason: skippedCancelled})
	}
	t.QueuedRunAt, t.NextRunAt = nil, nil
}

func (c *change) runSlot(ctx context.Context, slot time.Time) error {
	if active, err := c.botIsActive(ctx, c.task.BotID); !active {
		c.switchSchedule(false)
		return err
	}
	return c.start(ctx, &Execution{Trigger: Scheduled, ScheduledFor: &slot})
}
