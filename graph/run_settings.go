package graph

import (
	"context"

	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/query"
)

func (r mutationResolver) ReportCondition(ctx context.Context, input engine.ConditionReport) (*model.ReportConditionPayload, error) {
	mayStart, err := r.tasks.ReportCondition(ctx, input)
	return &model.ReportConditionPayload{MayStart: mayStart}, err
}

func (taskResolver) Condition(_ context.Context, t *engine.Task) (*string, error) {
	return text.OrNil(t.Condition), nil
}

func (r sessionResolver) DeliveryLines(ctx context.Context, s *engine.Session) (*string, error) {
	if !s.HasDeliveries {
		return nil, nil
	}
	lines, err := loadByParent(ctx, s, r.tasks.DeliveryLines)
	return text.OrNil(lines), err
}

func (taskResolver) Model(_ context.Context, t *engine.Task) (*string, error) {
	return text.OrNil(t.Model), nil
}

func (sessionResolver) Model(_ context.Context, s *engine.Session) (*string, error) {
	return text.OrNil(s.Model), nil
}

func (executionResolver) Model(_ context.Context, e *engine.Execution) (*string, error) {
	return text.OrNil(e.Model), nil
}

func (taskResolver) Parameters(ctx context.Context, t *engine.Task) ([]*engine.Parameter, error) {
	if !query.MaySeeTemplate(ctx, t.BotID) || query.CheckTaskAccess(ctx, t) != nil {
		return nil, nil //nolint:nilerr // The list is empty for a caller who may not see it.
	}
	return pointers(t.Parameters), nil
}

func (sessionResolver) Arguments(ctx context.Context, s *engine.Session) ([]*engine.Argument, error) {
	if !query.MaySeeTemplate(ctx, s.BotID) {
		return nil, nil
	}
	return pointers(s.Arguments), nil
}
