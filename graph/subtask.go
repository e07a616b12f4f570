package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task/query"
)

func (r queryResolver) Subtask(ctx context.Context, subtaskID id.ID) (*engine.Subtask, error) {
	return loadOne(ctx, subtaskID, r.tasks.Subtasks)
}

func (r queryResolver) Subtasks(ctx context.Context, filter *query.SubtaskFilter, first int, after *record.Cursor) (*model.SubtaskConnection, error) {
	return model.Connect(r.tasks.ListSubtasks(ctx, orZero(filter), forward(first, after)))
}

func (r mutationResolver) RevertSubtask(ctx context.Context, subtaskID id.ID, idempotencyKey *string) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.Revert(ctx, subtaskID, orZero(idempotencyKey)))
}

func subtaskPayload(s *engine.Subtask, err error) (*model.SubtaskPayload, error) {
	return &model.SubtaskPayload{Subtask: s}, err
}

func (r sessionResolver) Subtask(ctx context.Context, s *engine.Session, index int) (*engine.Subtask, error) {
	return loadByParent(ctx, s, func(ctx context.Context, sessionIDs []id.ID) (map[id.ID]*engine.Subtask, error) {
		return r.tasks.SubtasksAt(ctx, sessionIDs, index)
	})
}

func (r sessionResolver) Subtasks(ctx context.Context, s *engine.Session, first int, after *record.Cursor) (*model.SubtaskConnection, error) {
	return loadPageByParent(ctx, s, forward(first, after), r.tasks.SubtasksOfSessions)
}

func (r executionResolver) Subtasks(ctx context.Context, e *engine.Execution, first int, after *record.Cursor) (*model.SubtaskConnection, error) {
	return model.Connect(loader.Load(ctx, e, func(e *engine.Execution) id.ID { return e.FirstAttemptID },
		func(ctx context.Context, firstAttemptIDs []id.ID) (map[id.ID]*keyset.Page[engine.Subtask], error) {
			return r.tasks.SubtasksOfAttempts(ctx, firstAttemptIDs, forward(first, after))
		}))
}

func (r executionResolver) Reverts(ctx context.Context, e *engine.Execution) (*engine.Subtask, error) {
	return loader.Load(ctx, e, func(e *engine.Execution) id.ID { return e.RevertsID }, r.tasks.Subtasks)
}

func (r subtaskResolver) Session(ctx context.Context, s *engine.Subtask) (*engine.Session, error) {
	return loader.Load(ctx, s, func(s *engine.Subtask) id.ID { return s.SessionID }, r.tasks.Sessions)
}

func (r subtaskResolver) Execution(ctx context.Context, s *engine.Subtask) (*engine.Execution, error) {
	return loader.Load(ctx, s, func(s *engine.Subtask) id.ID { return s.ExecutionID }, r.tasks.Executions)
}

func (r subtaskResolver) RevertedBy(ctx context.Context, s *engine.Subtask) (*engine.Execution, error) {
	return loadByParent(ctx, s, r.tasks.RevertsOf)
}
