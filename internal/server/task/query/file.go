package query

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

func deliverablesOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return partsOf[engine.File](conn, caller).Where("attached_to IS NULL")
}

// Deliverables returns deliverables by id.
func (s *Reader) Deliverables(ctx context.Context, ids []id.ID) (map[id.ID]*engine.File, error) {
	return byID[engine.File](ctx, s, deliverablesOf, ids)
}

// DeliverablesOfExecutions returns a page of each execution's deliverables, oldest first.
func (s *Reader) DeliverablesOfExecutions(ctx context.Context, executionIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[engine.File], error) {
	parent := keyset.Parent[engine.File]{Column: "execution_id", Of: func(f *engine.File) id.ID { return f.ExecutionID }}
	return listEach(ctx, s, deliverablesOf, parent, executionIDs, keyset.OldestFirst, r)
}

// DeliverablesOfTasks returns a page of each task's deliverables, oldest first, of one execution or of all.
func (s *Reader) DeliverablesOfTasks(ctx context.Context, taskIDs []id.ID, executionID id.ID, r keyset.Request) (map[id.ID]*keyset.Page[engine.File], error) {
	parent := keyset.Parent[engine.File]{Column: "task_id", Of: func(f *engine.File) id.ID { return f.TaskID }}
	return listEach(ctx, s, where(deliverablesOf, "execution_id", executionID), parent, taskIDs, keyset.OldestFirst, r)
}

// AttachmentsOf returns the files of each message, or of each execution's prompt, in the order in which they were sent.
func (s *Reader) AttachmentsOf(ctx context.Context, owners []id.ID) (map[id.ID][]*engine.File, error) {
	q, err := s.visible(ctx, whereIn(partsOf[engine.File], "attached_to", owners))
	if err != nil {
		return nil, err
	}
	return db.Grouped(ctx, q.Order("position"), func(f *engine.File) id.ID { return f.AttachedTo })
}
