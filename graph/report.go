package graph

import (
	"context"

	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task"
)

func (r queryResolver) PendingExecutions(ctx context.Context, first int) ([]*engine.Execution, error) {
	return r.tasks.Pending(ctx, first)
}

func (r mutationResolver) ClaimExecution(ctx context.Context, input engine.ClaimRequest) (*task.Claim, error) {
	return r.tasks.Claim(ctx, input)
}

func (r mutationResolver) Heartbeat(ctx context.Context, runnerID id.ID, executionIDs []id.ID) (*task.Heartbeat, error) {
	return r.tasks.Heartbeat(ctx, runnerID, executionIDs)
}

func (r mutationResolver) RenewLease(ctx context.Context, executionID id.ID) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.RenewLease(ctx, executionID))
}

func (r mutationResolver) ReportSteps(ctx context.Context, executionID id.ID, steps []*engine.StepReport) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.ReportSteps(ctx, executionID, values(steps)))
}

func (r mutationResolver) ReportUsage(ctx context.Context, executionID id.ID, usage engine.Usage) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.ReportUsage(ctx, executionID, usage))
}

func (r mutationResolver) ReportSandbox(ctx context.Context, input engine.SandboxReport) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.ReportSandbox(ctx, input))
}

func (r mutationResolver) ReportMessages(ctx context.Context, executionID id.ID, messages []*engine.BotMessage) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.ReportMessages(ctx, executionID, values(messages)))
}

func (r mutationResolver) DeclinePause(ctx context.Context, executionID id.ID, reason string, idempotencyKey *string) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.DeclinePause(ctx, executionID, reason, orZero(idempotencyKey)))
}

func (r mutationResolver) FinishExecution(ctx context.Context, input engine.Result) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.Finish(ctx, input))
}

func executionPayload(e *engine.Execution, err error) (*model.ExecutionPayload, error) {
	return &model.ExecutionPayload{Execution: e}, err
}
