package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

func (r mutationResolver) ReportChecks(ctx context.Context, input engine.ChecksReport) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.ReportChecks(ctx, input))
}

func (r mutationResolver) ReportStall(ctx context.Context, input engine.StallReport) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.ReportStall(ctx, input))
}

func (r executionResolver) Checks(ctx context.Context, e *engine.Execution) ([]*engine.Check, error) {
	return loadByParent(ctx, e, r.tasks.ChecksOf)
}

func (r executionResolver) Continues(ctx context.Context, e *engine.Execution) (*engine.Execution, error) {
	return loader.Load(ctx, e, func(e *engine.Execution) id.ID { return e.CheckedID }, r.tasks.Executions)
}

func (r executionResolver) FollowUps(ctx context.Context, e *engine.Execution) ([]*engine.Execution, error) {
	return loadByParent(ctx, e, r.tasks.FollowUpsOf)
}

func (r subtaskResolver) Reply(ctx context.Context, s *engine.Subtask) (*string, error) {
	return loadByParent(ctx, s, r.tasks.Replies)
}
