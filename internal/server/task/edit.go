package task

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/schedule"
)

// Edit is a change to a task.
type Edit struct {
	Settings
	// Rebind binds the task to the folder that its project is now. A new bot or project does too.
	Rebind bool
	// InitialPretasks, unless nil, replace the task's.
	InitialPretasks *[]string
	// With ReplaceSchedule, Schedule replaces the task's, or if it is nil takes that away.
	ReplaceSchedule bool
	Schedule        *schedule.Input
}

// Update lets edit change a task.
func (s *Service) Update(ctx context.Context, taskID id.ID, edit func(*Edit) error) (*Task, error) {
	return s.control(ctx, taskID, ActionEdit, func(c *change) error {
		t, wanted := c.task, Edit{Settings: c.task.Settings}
		if err := edit(&wanted); err != nil {
			return err
		}
		requeued, err := c.replaceInitialPretasks(ctx, wanted.InitialPretasks)
		rescheduled := false
		if err == nil && wanted.ReplaceSchedule {
			rescheduled, err = c.replaceSchedule(wanted.Schedule)
		}
		if err = fault.First(err, wanted.check()); err != nil {
			return err
		}
		if wanted.Rebind || wanted.BotID != t.BotID || wanted.Project != t.Project {
			t.BoundProject, t.Binding, err = c.findFolder(ctx, wanted.BotID, wanted.Project)
		}
		if err != nil || wanted.Settings == t.Settings && !requeued && !rescheduled {
			return err
		}
		if wanted.BotID != t.BotID || rescheduled && t.ScheduleEnabled {
			if _, err := account.KeepBot(ctx, c.Tx, t.WorkspaceID, "botId", wanted.BotID); err != nil {
				return err
			}
		}
		t.Settings, t.UpdatedAt = wanted.Settings, c.Now
		c.storedTask = *t
		c.emitForTask(TaskUpdated, Facts{})
		_, err = c.NewUpdate().Model(t).Value("search_text", "?", t.searchText()).WherePK().Exec(ctx)
		return err
	})
}
