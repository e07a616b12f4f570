package graph

import (
	"context"

	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/engine"
)

func (r mutationResolver) SetDailyCap(ctx context.Context, input engine.DailyCapInput) (*model.DailyCapPayload, error) {
	status, err := r.tasks.SetDailyCap(ctx, input)
	return &model.DailyCapPayload{DailyCap: status}, err
}

func (r botResolver) DailyCap(ctx context.Context, b *engine.Bot) (*engine.CapStatus, error) {
	return loadByParent(ctx, b, r.tasks.DailyCaps)
}

func (r workspaceResolver) DailyCap(ctx context.Context, w *account.Workspace) (*engine.CapStatus, error) {
	return loadByParent(ctx, w, r.tasks.DailyCaps)
}

func (dailyCapResolver) SpentCostUsd(_ context.Context, status *engine.CapStatus) (float64, error) {
	return status.Spent.CostUSD, nil
}

func (dailyCapResolver) SpentTokens(_ context.Context, status *engine.CapStatus) (int64, error) {
	return status.Spent.Tokens, nil
}

func (r dailyCapResolver) UnpricedExecutions(ctx context.Context, status *engine.CapStatus) (int, error) {
	return r.tasks.UnpricedToday(ctx, status)
}
