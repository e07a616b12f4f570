package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
)

func (r queryResolver) Interventions(
	ctx context.Context, status engine.InterventionStatus, taskID *id.ID, first int, after *record.Cursor,
) (*model.InterventionConnection, error) {
	return model.Connect(r.tasks.Inbox(ctx, status, orZero(taskID), forward(first, after)))
}

func (r executionResolver) Interventions(
	ctx context.Context, e *engine.Execution, status *engine.InterventionStatus, first int, after *record.Cursor,
) (*model.InterventionConnection, error) {
	return model.Connect(loadByParent(ctx, e, func(ctx context.Context, executionIDs []id.ID) (map[id.ID]*keyset.Page[engine.Intervention], error) {
		return r.tasks.InterventionsOf(ctx, executionIDs, status, forward(first, after))
	}))
}

func (r mutationResolver) RequestIntervention(ctx context.Context, input engine.Question) (*model.InterventionPayload, error) {
	return interventionPayload(r.tasks.Ask(ctx, input))
}

func (r mutationResolver) WithdrawIntervention(ctx context.Context, questionID id.ID) (*model.InterventionPayload, error) {
	return interventionPayload(r.tasks.Withdraw(ctx, questionID))
}

func (r mutationResolver) ResolveIntervention(ctx context.Context, questionID id.ID, input engine.Answer) (*model.InterventionPayload, error) {
	return interventionPayload(r.tasks.Resolve(ctx, questionID, input))
}

func interventionPayload(q *engine.Intervention, err error) (*model.InterventionPayload, error) {
	return &model.InterventionPayload{Intervention: q}, err
}

func (r interventionResolver) Execution(ctx context.Context, q *engine.Intervention) (*engine.Execution, error) {
	return loader.Load(ctx, q, func(q *engine.Intervention) id.ID { return q.ExecutionID }, r.tasks.Executions)
}

func (r interventionResolver) Step(ctx context.Context, q *engine.Intervention) (*engine.Step, error) {
	return loader.Load(ctx, q, func(q *engine.Intervention) id.ID { return q.StepID }, r.tasks.Steps)
}

func (r interventionResolver) ResolvedBy(ctx context.Context, q *engine.Intervention) (*account.User, error) {
	return loader.Load(ctx, q, func(q *engine.Intervention) id.ID { return q.ResolvedByID }, r.accounts.NamedUsers)
}

func (interventionResolver) Actions(_ context.Context, q *engine.Intervention) ([]*engine.Choice, error) {
	return pointers(q.Actions), nil
}

func (interventionResolver) SuggestedRules(_ context.Context, q *engine.Intervention) ([]*engine.Suggestion, error) {
	return pointers(q.SuggestedRules), nil
}
