package query

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

// ChecksOf returns each execution's checks, in the order in which they were first reported.
func (s *Reader) ChecksOf(ctx context.Context, executionIDs []id.ID) (map[id.ID][]*engine.Check, error) {
	q, err := s.visible(ctx, whereIn(partsOf[engine.Check], "execution_id", executionIDs))
	if err != nil {
		return nil, err
	}
	return db.Grouped(ctx, q.Order("position"), func(k *engine.Check) id.ID { return k.ExecutionID })
}

// FollowUpsOf returns the fixes, rechecks and rollbacks that followed each execution's failed checks, oldest first.
func (s *Reader) FollowUpsOf(ctx context.Context, executionIDs []id.ID) (map[id.ID][]*engine.Execution, error) {
	q, err := s.visible(ctx, whereIn(executionsOf, "checked_id", executionIDs))
	if err != nil {
		return nil, err
	}
	return db.Grouped(ctx, q.Order("position"), func(e *engine.Execution) id.ID { return e.CheckedID })
}

// Replies returns what the agent said last about each subtask: its execution's summary, or else its last text message.
// An execution's message that has no author is the server's note. An imported one has neither author nor execution.
func (s *Reader) Replies(ctx context.Context, subtaskIDs []id.ID) (map[id.ID]*string, error) {
	q, err := s.visible(ctx, whereIn(subtasksOf, "id", subtaskIDs))
	if err != nil {
		return nil, err
	}
	rows, err := db.All[struct {
		ID    id.ID
		Reply *string
	}](ctx, q.Column("id").ColumnExpr(`coalesce(
		(SELECT summary FROM executions WHERE id = subtask.execution_id AND subtask_id = subtask.id),
		(SELECT body FROM messages WHERE subtask_id = subtask.id AND kind = 'TEXT' AND data::text IS DISTINCT FROM ?
			AND (author_id IS NULL AND execution_id IS NULL OR NOT starts_with(author_id, 'user_'))
			ORDER BY position DESC LIMIT 1)) AS reply`, string(text.FromRunner)))
	replies := make(map[id.ID]*string, len(rows))
	for _, row := range rows {
		replies[row.ID] = row.Reply
	}
	return replies, err
}
