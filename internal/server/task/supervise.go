package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
)

// supervise runs the server's own rule on an execution, unless that is finished or gone.
func (s *Service) supervise(ctx context.Context, executionID id.ID, rule func(*change) error) error {
	_, err := s.transact(ctx, auth.Caller{}, func(c *change) error {
		if found, err := c.lockOwnerOf(ctx, executionID); !found || err != nil || c.run.finished() {
			return err
		}
		return rule(c)
	})
	return err
}

// lockOwnerOf locks an execution's task for the server, and reports whether that still exists.
func (c *change) lockOwnerOf(ctx context.Context, executionID id.ID) (found bool, err error) {
	return c.lock(ctx, c.NewSelect().Model((*Task)(nil)).Where("id = (SELECT task_id FROM executions WHERE id = ?)", executionID), executionID)
}

// superviseEach is supervise for those of a bot's unfinished executions that meet a condition, oldest first. Each has
// a transaction of its own, so that no lock is held while waiting for another.
func (s *Service) superviseEach(ctx context.Context, botID id.ID, condition string, rule func(*change) error) error {
	var unfinished []id.ID
	err := s.db.NewSelect().Model((*Execution)(nil)).Column("id").
		Where("bot_id = ? AND completed_at IS NULL", botID).Where(condition).Order("position").Scan(ctx, &unfinished)
	for _, executionID := range unfinished {
		if err := s.supervise(ctx, executionID, rule); err != nil {
			return err
		}
	}
	return err
}

// superviseTask runs the server's own rule on a task, unless that is gone.
func (s *Service) superviseTask(ctx context.Context, taskID id.ID, rule func(*change) error) error {
	_, err := s.transact(ctx, auth.Caller{}, func(c *change) error {
		if found, err := c.lock(ctx, c.NewSelect().Model((*Task)(nil)).Where("id = ?", taskID), ""); !found || err != nil {
			return err
		}
		return rule(c)
	})
	return err
}
