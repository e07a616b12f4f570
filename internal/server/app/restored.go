package app

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
)

// Restored prepares a database that was restored from a backup, and returns how many workspaces it has. It is safe to
// run again, and while servers run.
func (a *App) Restored(ctx context.Context) (workspaces int, err error) {
	err = a.db.Transact(ctx, func(tx *db.Tx) error {
		shift, err := eventlog.Renumber(ctx, tx)
		if err != nil {
			return err
		}
		workspaces = len(shift)
		return a.webhooks.ShiftCursors(ctx, tx, shift)
	})
	if err == nil {
		_, err = a.db.ExecContext(ctx, "ANALYZE") // a dump has no statistics for the planner
	}
	return workspaces, err
}

// StopUnfinished stops each task that is not finished, as an admin of its workspace, and leaves its schedule on.
// Its prompt then waits for a person, who can tell whether it ran after the backup was made.
func (a *App) StopUnfinished(ctx context.Context) (stopped []id.ID, err error) {
	var tasks []struct {
		ID          id.ID
		Slug, Email string
	}
	// A task comes before the older ones that it may wait for, so that it is not asked about them.
	err = a.db.NewRaw(`SELECT t.id, w.slug,
			(SELECT email FROM users WHERE workspace_id = w.id AND role = ? AND removed_at IS NULL ORDER BY id LIMIT 1) AS email
		FROM tasks AS t JOIN workspaces AS w ON w.id = t.workspace_id
		WHERE t.status IN (?, ?, ?) ORDER BY t.position DESC`, auth.Admin, engine.InProgress, engine.Paused, engine.PendingAction).Scan(ctx, &tasks)
	if err != nil {
		return nil, err
	}
	for _, t := range tasks {
		asAdmin, err := a.Accounts.AsMember(ctx, t.Slug, t.Email)
		if err == nil {
			_, err = a.tasks.Stop(asAdmin, t.ID, "", true)
		}
		if err != nil {
			return nil, err
		}
		stopped = append(stopped, t.ID)
	}
	return stopped, nil
}
