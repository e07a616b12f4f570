package query

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
)

// ChildTask is all that an agent may know of a task that it created. The scopes do not include such tasks, so that
// reading one never becomes a way to act for it.
type ChildTask struct {
	ID              id.ID
	ParentSessionID id.ID
	Title           string
	Status          engine.Status
	HasStarted      bool
	Reply           *string
	Error           *engine.Failure
	IsMerged        bool
	DiffID          id.ID
}

// ReplySQL selects what the agent of the task with a given id said last about a prompt, and not about a fix.
// A script has no reply, so the end of its output stands in for one.
func ReplySQL(taskID string) string {
	prompts := `FROM executions WHERE task_id = ` + taskID + ` AND checked_id IS NULL AND landing IS NULL AND reverts_id IS NULL`
	return `SELECT coalesce((SELECT summary ` + prompts + ` AND summary IS NOT NULL ORDER BY version DESC LIMIT 1), (
		SELECT right(string_agg(body, '' ORDER BY position), 2000) FROM (
			SELECT body, position FROM messages WHERE kind = 'LOG' AND data::text IS DISTINCT FROM '` + string(text.FromRunner) + `'
				AND subtask_id = (SELECT subtask_id ` + prompts + ` AND subtask_id IS NOT NULL ORDER BY version DESC LIMIT 1)
			ORDER BY position DESC LIMIT 20) AS output)) AS reply`
}

// Children returns each session's child tasks, oldest first.
func (s *Reader) Children(ctx context.Context, sessionIDs []id.ID) (map[id.ID][]*ChildTask, error) {
	parents, err := s.visible(ctx, whereIn(sessionsOf, "id", sessionIDs))
	if err != nil {
		return nil, err
	}
	var rows []*ChildTask
	err = s.db.NewRaw(`SELECT t.id, t.parent_session_id, t.title, t.status, s.subtask_count > 0 AS has_started, (`+ReplySQL("t.id")+`) AS reply, e.error,
			coalesce(s.review = 'LANDED', false) AS is_merged, coalesce(s.diff_id, '') AS diff_id
		FROM tasks t JOIN executions e ON e.id = t.current_execution_id JOIN sessions s ON s.id = e.session_id
		WHERE t.parent_session_id IN (?) AND NOT t.is_review ORDER BY t.position`, parents.Column("id")).Scan(ctx, &rows)
	children := map[id.ID][]*ChildTask{}
	for _, row := range rows {
		children[row.ParentSessionID] = append(children[row.ParentSessionID], row)
	}
	return children, err
}

// ReviewedDiffIDs returns, for each of the sessions that is a reviewer's, the diff that it is asked about, for as long as its verdict is awaited.
func (s *Reader) ReviewedDiffIDs(ctx context.Context, sessionIDs []id.ID) (map[id.ID]id.ID, error) {
	reviewers, err := s.visible(ctx, whereIn(sessionsOf, "id", sessionIDs))
	if err != nil {
		return nil, err
	}
	var rows []struct{ ID, DiffID id.ID }
	err = s.db.NewRaw(`SELECT own.id, reviewed.diff_id FROM (?) AS own JOIN tasks t ON t.id = own.task_id AND t.is_review
		JOIN sessions reviewed ON reviewed.id = t.parent_session_id JOIN executions waiting ON waiting.id = reviewed.current_execution_id
		WHERE reviewed.diff_id IS NOT NULL AND waiting.awaited @> jsonb_build_array(jsonb_build_object('taskId', t.id))`, reviewers.Column("id", "task_id")).Scan(ctx, &rows)
	found := make(map[id.ID]id.ID, len(rows))
	for _, row := range rows {
		found[row.ID] = row.DiffID
	}
	return found, err
}
