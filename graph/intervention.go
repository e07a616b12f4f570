package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/policy"
	"github.com/errand/errand/internal/server/task"
)

func (r query) Interventions(
	ctx context.Context, status task.InterventionStatus, taskID *id.ID, first int, after *keyset.Cursor,
) (*model.InterventionConnection, error) {
	return model.Connect(r.tasks.Inbox(ctx, status, orZero(taskID), forward(first, after)))
}

func (r executionResolver) Interventions(
	ctx context.Context, e *task.Execution, status *task.InterventionStatus, first int, after *keyset.Cursor,
) (*model.InterventionConnection, error) {
	return model.Connect(own(ctx, e, func(ctx context.Context, executionIDs []id.ID) (map[id.ID]*keyset.Page[task.Intervention], error) {
		return r.tasks.InterventionsOf(ctx, executionIDs, status, forward(first, after))
	}))
}

func (r mutation) RequestIntervention(ctx context.Context, input task.Question) (*model.InterventionPayload, error) {
	return interventionPayload(r.tasks.Ask(ctx, input))
}

func (r mutation) WithdrawIntervention(ctx context.Context, questionID id.ID) (*model.InterventionPayload, error) {
	return interventionPayload(r.tasks.Withdraw(ctx, questionID))
}

func (r mutation) ResolveIntervention(ctx context.Context, questionID id.ID, input task.Answer) (*model.InterventionPayload, error) {
	return interventionPayload(r.tasks.Resolve(ctx, questionID, input))
}

func interventionPayload(q *task.Intervention, err error) (*model.InterventionPayload, error) {
	return &model.InterventionPayload{Intervention: q}, err
}

func (r interventionResolver) Execution(ctx context.Context, q *task.Intervention) (*task.Execution, error) {
	return loader.Load(ctx, q, func(q *task.Intervention) id.ID { return q.ExecutionID }, r.tasks.Executions)
}

func (r interventionResolver) Step(ctx context.Context, q *task.Intervention) (*task.Step, error) {
	return loader.Load(ctx, q, func(q *task.Intervention) id.ID { return q.StepID }, r.tasks.Steps)
}

func (r interventionResolver) ResolvedBy(ctx context.Context, q *task.Intervention) (*account.User, error) {
	return loader.Load(ctx, q, func(q *task.Intervention) id.ID { return q.ResolvedByID }, r.accounts.NamedUsers)
}

func (interventionResolver) Actions(_ context.Context, q *task.Intervention) ([]*task.Choice, error) {
	return pointers(q.Actions), nil
}

func (interventionResolver) SuggestedRules(_ context.Context, q *task.Intervention) ([]*policy.Suggestion, error) {
	return pointers(q.SuggestedRules), nil
}
