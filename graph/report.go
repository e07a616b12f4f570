package graph

import (
	"context"

	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/task"
)

func (r query) PendingExecutions(ctx context.Context, first int) ([]*task.Execution, error) {
	return r.tasks.Pending(ctx, first)
}

func (r mutation) ClaimExecution(ctx context.Context, input task.ClaimRequest) (*task.Claim, error) {
	return r.tasks.Claim(ctx, input)
}

func (r mutation) RenewLease(ctx context.Context, executionID id.ID) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.RenewLease(ctx, executionID))
}

func (r mutation) ReportSteps(ctx context.Context, executionID id.ID, steps []*task.StepReport) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.ReportSteps(ctx, executionID, values(steps)))
}

func (r mutation) ReportUsage(ctx context.Context, executionID id.ID, usage task.Usage) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.ReportUsage(ctx, executionID, usage))
}

func (r mutation) ReportSandbox(ctx context.Context, input task.SandboxReport) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.ReportSandbox(ctx, input))
}

func (r mutation) ReportMessages(ctx context.Context, executionID id.ID, messages []*task.BotMessage) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.ReportMessages(ctx, executionID, values(messages)))
}

func (r mutation) DeclinePause(ctx context.Context, executionID id.ID, reason string, idempotencyKey *string) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.DeclinePause(ctx, executionID, reason, orZero(idempotencyKey)))
}

func (r mutation) FinishExecution(ctx context.Context, input task.Result) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.Finish(ctx, input))
}

func executionPayload(e *task.Execution, err error) (*model.ExecutionPayload, error) {
	return &model.ExecutionPayload{Execution: e}, err
}
