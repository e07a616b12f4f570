package store

import (
	"context"
	"fmt"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/task/query"
)

// fitsSQL is engine.Capacity.Fits, for bot $1's executions that wait for an agent. In the lists of projects, the empty name stands for none.
//
//	$2      the runner, or ''
//	$3, $4  its folders' keys and repositories, each as project/value; NULL if it reports no folders
//	$5, $6  the projects InPlace and Continuing; $8 is whether any project will do
//	$7      the projects InWorktree; $9 is whether any project will do
const fitsSQL = "bot_id = $1 AND " + query.UnclaimedSQL + ` AND offered_at IS NULL AND (runner_id IS NULL OR runner_id = $2)
	AND ($3::text[] IS NULL OR folder_key IS NULL OR project || '/' || folder_key = ANY ($3)
		OR folder_runner_id <> $2 AND project || '/' || folder_repository = ANY ($4::text[]))
	AND (coalesce(project, '') = ANY (CASE
			WHEN worktree THEN $7::text[] WHEN retry_of_id IS NOT NULL OR keeps_folder THEN $6::text[] ELSE $5::text[] END)
		OR project IS NOT NULL AND CASE WHEN worktree THEN $9::boolean ELSE $8::boolean END)`

var (
	oldestInAnyProjectSQL = oldestOnceDispatched("SELECT id FROM executions WHERE %s ORDER BY position LIMIT 1")
	// This looks in each project, so that a long queue for another project, or for one that is in use, costs nothing.
	// The range and the order leave the index executions_unclaimed_in as the only good plan.
	oldestInNamedProjectsSQL = oldestOnceDispatched(`SELECT id
		FROM (SELECT false, unnest($6::text[]) UNION ALL SELECT true, unnest($7::text[])) AS place (in_worktree, name), LATERAL (
			SELECT id, position FROM executions WHERE %s AND worktree = in_worktree AND coalesce(project, '') BETWEEN name AND name
			ORDER BY coalesce(project, ''), position LIMIT 1) AS oldest
		ORDER BY position LIMIT 1`)
)

// oldestOnceDispatched selects the oldest execution that fits, provided that any which fits is dispatched.
// Workers dispatch in parallel, so a younger one can be dispatched first, and the oldest must still win.
func oldestOnceDispatched(oldest string) string {
	return "SELECT id FROM (" + fmt.Sprintf(oldest, fitsSQL) + ") AS candidate WHERE EXISTS (" + fmt.Sprintf(oldest, fitsSQL+" AND dispatched_at IS NOT NULL") + ")"
}

// FindOldest returns the calling bot's oldest waiting execution that fits a capacity, or "". It does not lock it.
func (tx *Tx) FindOldest(ctx context.Context, c *engine.Capacity) (executionID id.ID, err error) {
	var keys, repositories []string
	for _, folder := range c.Folders {
		keys, repositories = append(keys, folder.Project+"/"+folder.Key), append(repositories, folder.Project+"/"+folder.Repository)
	}
	sql := oldestInNamedProjectsSQL
	if c.Continuing.Any || c.InWorktree.Any {
		sql = oldestInAnyProjectSQL
	}
	err = tx.Send(ctx, db.SQL(sql, tx.caller.ActorID, c.RunnerID, keys, repositories,
		names(c.InPlace), names(c.Continuing), names(c.InWorktree), c.Continuing.Any, c.InWorktree.Any).Scan(&executionID))
	return executionID, err
}

func names(projects engine.ProjectSet) []string {
	if projects.None {
		return append([]string{""}, projects.Names...)
	}
	return append([]string{}, projects.Names...)
}
