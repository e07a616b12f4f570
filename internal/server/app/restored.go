package app

import (
	"context"

	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/task"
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

// HoldAfterRestore keeps the work that may have run since a backup from running again, and returns the tasks that need a person.
func (a *App) HoldAfterRestore(ctx context.Context) ([]task.HeldTask, error) {
	return a.tasks.HoldAfterRestore(ctx)
}
