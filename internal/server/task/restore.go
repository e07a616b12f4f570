package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
)

// HeldTask is a task that needs a person after a restore.
type HeldTask struct {
	ID    id.ID  `json:"id"`
	Title string `json:"title"`
}

// restoredRow is a task, or one of its sessions, that a restore has to change.
type restoredRow struct {
	ID, WorkspaceID, SessionID id.ID
	Title                      string
}

// HoldAfterRestore applies [engine.Change.Restore] and [engine.Change.RestoreSession] in all workspaces. No worker or
// runner may be running.
func (s *Service) HoldAfterRestore(ctx context.Context) (held []HeldTask, err error) {
	isListed := map[id.ID]bool{}
	// The end of one execution may start another, such as a run for deliveries that waited.
	for {
		var rows []restoredRow
		err := s.db.NewRaw(`SELECT id, workspace_id, title, session_id FROM (
			SELECT id, workspace_id, title, NULL AS session_id, position FROM tasks
			WHERE status IN (?, ?, ?) OR schedule_enabled AND (next_run_at <= ? OR queued_run_at IS NOT NULL)
			UNION ALL
			SELECT t.id, t.workspace_id, t.title, s.id, t.position FROM sessions s JOIN tasks t ON t.id = s.task_id
			WHERE s.pull_request->>'state' = ? AND s.pull_request->>'stopReason' IS NULL
		) restored ORDER BY position`,
			engine.InProgress, engine.Paused, engine.PendingAction, s.db.Now(), engine.PullRequestOpen).Scan(ctx, &rows)
		if err != nil || len(rows) == 0 {
			return held, err
		}
		for _, row := range rows {
			needsPerson, err := s.holdRestored(ctx, row)
			if err != nil {
				return nil, err
			}
			if needsPerson && !isListed[row.ID] {
				isListed[row.ID], held = true, append(held, HeldTask{row.ID, row.Title})
			}
		}
	}
}

func (s *Service) holdRestored(ctx context.Context, row restoredRow) (needsPerson bool, err error) {
	err = s.ifTaskExists(ctx, auth.Caller{WorkspaceID: row.WorkspaceID}, row.ID, nil, func(c *engine.Change) (err error) {
		if row.SessionID != "" {
			needsPerson = c.RestoreSession(c.Session(row.SessionID))
			return nil
		}
		needsPerson, err = c.Restore()
		return err
	})
	return needsPerson, err
}
