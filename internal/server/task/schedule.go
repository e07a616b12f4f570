package task

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/schedule"
)

// ScheduleType is whether a task runs again by itself.
type ScheduleType string

// The types of schedule.
const (
	Once      ScheduleType = "ONCE"
	Recurring ScheduleType = "RECURRING"
)

// Timetable is a task's schedule, and where that stands.
type Timetable struct {
	Schedule        *schedule.Schedule
	ScheduleType    ScheduleType
	ScheduleEnabled bool
	// ScheduleStopped is whether it is off because the task was stopped. Only then does a restart turn it on.
	ScheduleStopped bool
	NextRunAt       *time.Time
	// QueuedRunAt is a slot that waits for the task to be free.
	QueuedRunAt *time.Time
	// LastSlot is the latest slot that has been dealt with. No clock, however far behind, brings it back.
	LastSlot *time.Time
}

func (t *Task) nextSlot() time.Time { return orNever(t.NextRunAt) }

// PreviewSchedule returns a schedule's next slots, after from or else after now.
func (s *Service) PreviewSchedule(ctx context.Context, in schedule.Input, from *time.Time, count int) ([]time.Time, error) {
	if _, err := auth.From(ctx); err != nil {
		return nil, err
	}
	if from == nil {
		from = new(s.db.Now())
	}
	wanted, err := schedule.New(in)
	if err = fault.First(err, fault.Range("count", count, 0, keyset.MaxSize)); err != nil {
		return nil, err
	}
	slot, err := wanted.First(*from)
	slots := make([]time.Time, 0, count)
	for ; err == nil && len(slots) < count && !slot.IsZero(); slot = wanted.Next(slot) {
		slots = append(slots, slot)
	}
	return slots, err
}

// replaceSchedule gives the task a schedule, or with nil takes it away. One with new times is on; new policies alone leave it as it stands.
func (c *change) replaceSchedule(in *schedule.Input) (replaced bool, err error) {
	t := c.task
	if in == nil {
		replaced = t.Schedule != nil
		c.cancelSlots()
		t.Timetable = Timetable{ScheduleType: Once, LastSlot: t.LastSlot}
		return replaced, nil
	}
	wanted, err := schedule.New(*in)
	if err != nil || t.Schedule != nil && t.Schedule.Equal(wanted) {
		return false, err
	}
	if t.Schedule != nil && sameTimes(*t.Schedule, wanted) {
		t.Schedule = wanted
		return true, nil
	}
	if _, err := wanted.First(c.Now); err != nil {
		return false, err
	}
	c.cancelSlots()
	t.Timetable = Timetable{Schedule: wanted, ScheduleType: Once, LastSlot: t.LastSlot}
	if wanted.Recurs() {
		t.ScheduleType = Recurring
	}
	t.turnOn(c.Now)
	return true, nil
}

func sameTimes(a schedule.Schedule, b *schedule.Schedule) bool {
	a.Overlap, a.Missed = b.Overlap, b.Missed
	return a.Equal(b)
}

// SetScheduleEnabled turns a task's schedule on or off, whatever the task's status.
func (s *Service) SetScheduleEnabled(ctx context.Context, taskID id.ID, enabled bool) (*Task, error) {
	c, err := s.act(ctx, func(c *change) error {
		if err := c.lockTask(ctx, "taskId", taskID); err != nil {
			return err
		}
		if c.task.Schedule == nil {
			return fault.Conflict("this task has no schedule; give it one with updateTask")
		}
		if enabled && !c.task.ScheduleEnabled {
			if c.task.Schedule.Next(c.Now).IsZero() {
				return fault.Conflict("this schedule's time has passed; give the task a new one with updateTask")
			}
			if _, err := account.KeepBot(ctx, c.Tx, c.task.WorkspaceID, "", c.task.BotID); err != nil {
				return err
			}
		}
		c.switchSchedule(enabled)
		return nil
	})
	return c.task, err
}

// switchSchedule turns the task's schedule on or off, if it has one.
func (c *change) switchSchedule(on bool) {
	t := c.task
	if t.ScheduleStopped = false; t.Schedule == nil || t.ScheduleEnabled == on {
		return
	}
	c.cancelSlots()
	if t.ScheduleEnabled = false; on {
		t.turnOn(c.Now)
	}
	t.UpdatedAt = c.Now
	c.emitForTask(TaskUpdated, Facts{})
}

func (t *Timetable) turnOn(now time.Time) {
	t.ScheduleEnabled, t.NextRunAt = true, unlessNever(t.Schedule.Next(later(now, orNever(t.LastSlot))))
}

// stopSchedulesOf turns off the schedules of an archived bot's tasks.
func (s *Service) stopSchedulesOf(ctx context.Context, botID id.ID, by auth.Caller) error {
	scheduled, err := db.All[Task](ctx, s.db.NewSelect().Model((*Task)(nil)).Column("id").Where("bot_id = ? AND schedule_enabled", botID).Order("position"))
	for _, t := range scheduled {
		err := s.superviseTask(ctx, t.ID, func(c *change) error {
			if c.caller = by; c.task.BotID == botID {
				c.switchSchedule(false)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return err
}
