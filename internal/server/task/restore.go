package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/store"
)

// HeldTask is a task that needs a person after a restore.
type HeldTask struct {
	ID    id.ID  `json:"id"`
	Title string `json:"title"`
}

// HoldAfterRestore applies [engine.Change.Restore] to the tasks of all workspaces. No worker or runner may be running.
func (s *Service) HoldAfterRestore(ctx context.Context) (held []HeldTask, err error) {
	isListed := map[id.ID]bool{}
	// The end of one execution may start another, such as a run for deliveries that waited.
	for {
		var tasks []struct {
			ID, WorkspaceID id.ID
			Title           string
		}
		err := s.db.NewRaw(`SELECT id, workspace_id, title FROM tasks
			WHERE status IN (?, ?, ?) OR schedule_enabled AND (next_run_at <= ? OR queued_run_at IS NOT NULL) ORDER BY position`,
			engine.InProgress, engine.Paused, engine.PendingAction, s.db.Now()).Scan(ctx, &tasks)
		if err != nil || len(tasks) == 0 {
			return held, err
		}
		for _, t := range tasks {
			var needsPerson bool
			err := s.store.Transact(ctx, auth.Caller{WorkspaceID: t.WorkspaceID}, func(tx *store.Tx) error {
				if found, err := tx.LockTask(ctx, t.ID, nil); !found || err != nil {
					return err
				}
				return apply(ctx, tx, &needsPerson, (*engine.Change).Restore)
			})
			if err != nil {
				return nil, err
			}
			if needsPerson && !isListed[t.ID] {
				isListed[t.ID], held = true, append(held, HeldTask{t.ID, t.Title})
			}
		}
	}
}
