package task

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
)

// Restart runs a finished task again in a new session, which takes over the queue of the session that ran last.
// The notices tell a person what became of that queue and of the task's schedule.
func (s *Service) Restart(ctx context.Context, taskID id.ID, idempotencyKey string) (t *Task, notices []string, err error) {
	t, err = s.launch(ctx, taskID, ActionRestart, idempotencyKey, func(c *change) error {
		if err := c.useSession(ctx, c.run.SessionID); err != nil {
			return err
		}
		scheduleNotices := c.resumeSchedule()
		added, copies, err := c.emptyQueue(ctx)
		if err != nil {
			return err
		}
		notices = slices.Concat(queueNotices(len(added), copies), scheduleNotices)
		if err := c.start(ctx, &Execution{Trigger: Restarted}); err != nil {
			return err
		}
		return c.adopt(ctx, added)
	})
	return t, notices, err
}

// resumeSchedule turns the task's schedule on if it was a stop that turned it off.
func (c *change) resumeSchedule() (notices []string) {
	switch t := c.task; {
	case t.Schedule == nil || t.ScheduleEnabled:
		return nil
	case !t.ScheduleStopped:
		return []string{"The schedule was switched off, and stays off."}
	}
	c.switchSchedule(true)
	return []string{"The schedule, which the stop turned off, is on again."}
}

// emptyQueue takes the waiting prompts out of the change's session. It counts those that are copies of the task's own,
// which a new session gets anyway, and returns those that people added. A terminal's session keeps its queue.
func (c *change) emptyQueue(ctx context.Context) (added []*Pretask, copies int, err error) {
	if c.session.InTerminal {
		return nil, 0, nil
	}
	q, err := c.queue(ctx)
	if len(q) == 0 {
		return nil, 0, err
	}
	c.emitForSession(PretaskQueueChanged, c.session, Facts{})
	_, err = c.NewDelete().Table("pretasks").Where("session_id = ? AND status <> ? AND from_task", c.session.ID, Done).Exec(ctx)
	added = slices.DeleteFunc(slices.Clone(q), func(p *Pretask) bool { return p.FromTask })
	return added, len(q) - len(added), err
}

// adopt moves another session's pretasks, which are in order, to the end of the change's session's queue.
func (c *change) adopt(ctx context.Context, pretasks []*Pretask) error {
	if len(pretasks) == 0 {
		return nil
	}
	ids := make([]id.ID, len(pretasks))
	for i, p := range pretasks {
		ids[i] = p.ID
	}
	c.emitForSession(PretaskQueueChanged, c.session, Facts{})
	_, err := c.ExecContext(ctx, `
		UPDATE pretasks SET session_id = ?0, execution_id = NULL, failed = false, runs_next = false, updated_at = ?2,
			order_index = moved.place + (SELECT coalesce(max(order_index), -1) FROM pretasks WHERE session_id = ?0)
		FROM (SELECT id, row_number() OVER (ORDER BY order_index) AS place FROM pretasks WHERE id IN (?1)) AS moved
		WHERE pretasks.id = moved.id`, c.session.ID, bun.List(ids), c.Now)
	return err
}

func queueNotices(moved, copies int) (notices []string) {
	if copies > 0 {
		notices = append(notices, fmt.Sprintf("The task's own prompts start over in a new session, so %s left the old queue.", english.Plural(copies, "prompt", "")))
	}
	if moved > 0 {
		notices = append(notices, fmt.Sprintf("%s that you added to the old queue moved to the end of the new one.", english.Plural(moved, "prompt", "")))
	}
	return notices
}
