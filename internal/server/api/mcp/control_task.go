package mcp

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/schedule"
)

var (
	stopTaskTool = newTool("stop_task", "Stop a task", changesEachTime,
		`Ends a task's running prompt, and holds its queue. The files that it has changed stay as they are.`,
		(*call).stopTask)
	scheduleTaskTool = newTool("schedule_task", "Schedule a task", changesOnce,
		`Makes a task start by itself, once or repeatedly, in place of any schedule that it had. Each run is a new session. `+
			`For a new task, use create_task with start false first. With neither cron nor at, it removes the schedule.`,
		(*call).scheduleTask)
)

type stopTaskInput struct {
	onTask
	KeepSchedule bool `json:"keepSchedule,omitempty" jsonschema:"Whether its schedule stays on. By default a stop turns it off."`
}

func (c *call) stopTask(ctx context.Context, in stopTaskInput) (*taskView, error) {
	t, err := c.Tasks.Stop(ctx, in.TaskID, "", in.KeepSchedule)
	if err != nil {
		return nil, renameField(err, "id", "taskId")
	}
	return new(viewTask(t)), nil
}

type scheduleTaskInput struct {
	onTask
	Cron     string     `json:"cron,omitempty" jsonschema:"Five fields, such as 0 22 * * mon-fri."`
	Timezone string     `json:"timezone,omitempty" jsonschema:"The IANA zone of cron's times, such as Europe/Paris. By default UTC, so give your person's."`
	At       *time.Time `json:"at,omitempty" jsonschema:"The time of a single run, as RFC 3339 with an offset."`
}

type scheduled struct {
	Schedule  string     `json:"schedule,omitempty" jsonschema:"The schedule in words."`
	NextRunAt *time.Time `json:"nextRunAt,omitempty"`
}

func (c *call) scheduleTask(ctx context.Context, in scheduleTaskInput) (*scheduled, error) {
	t, err := c.Tasks.Update(ctx, in.TaskID, func(edit *engine.Edit) error {
		if edit.ReplaceSchedule = true; in.Cron != "" || in.At != nil {
			edit.Schedule = &schedule.Input{Cron: text.OrNil(in.Cron), At: in.At, Timezone: in.Timezone}
		}
		return nil
	})
	if err == nil && t.Schedule != nil && !t.ScheduleEnabled { // The same times leave a schedule off.
		t, err = c.Tasks.SetScheduleEnabled(ctx, t.ID, true)
	}
	if err != nil {
		for _, field := range []string{"cron", "timezone", "at"} {
			err = renameField(err, "schedule."+field, field)
		}
		return nil, renameField(err, "id", "taskId")
	}
	if t.Schedule == nil {
		return &scheduled{}, nil
	}
	return &scheduled{Schedule: t.Schedule.Description(), NextRunAt: t.NextRunAt}, nil
}
