package query

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// Interventions returns questions by id.
func (s *Reader) Interventions(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Intervention, error) {
	return byID[engine.Intervention](ctx, s, partsOf[engine.Intervention], ids)
}

// Inbox returns a page of the questions with a status, oldest first, of one task or of all.
func (s *Reader) Inbox(ctx context.Context, status engine.InterventionStatus, taskID id.ID, r keyset.Request) (*keyset.Page[engine.Intervention], error) {
	return list[engine.Intervention](ctx, s, where(where(partsOf[engine.Intervention], "status", status), "task_id", taskID), keyset.OldestFirst, r)
}

// InterventionsOf returns a page of each execution's questions, oldest first, with one status or with any.
func (s *Reader) InterventionsOf(
	ctx context.Context, executionIDs []id.ID, status *engine.InterventionStatus, r keyset.Request,
) (map[id.ID]*keyset.Page[engine.Intervention], error) {
	parent := keyset.Parent[engine.Intervention]{Column: "execution_id", Of: func(q *engine.Intervention) id.ID { return q.ExecutionID }}
	return listEach(ctx, s, where(partsOf[engine.Intervention], "status", status), parent, executionIDs, keyset.OldestFirst, r)
}
