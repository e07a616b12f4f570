package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/policy"
)

func (r queryResolver) Rules(ctx context.Context, project *string) ([]*policy.Rule, error) {
	return r.rules.List(ctx, project)
}

func (r mutationResolver) AddRule(ctx context.Context, input policy.NewRule) (*model.RulePayload, error) {
	added, err := r.rules.Add(ctx, input)
	return &model.RulePayload{Rule: added}, err
}

func (r mutationResolver) RemoveRule(ctx context.Context, ruleID id.ID) (*model.DeletePayload, error) {
	return &model.DeletePayload{ID: ruleID}, r.rules.Remove(ctx, ruleID)
}

func (r ruleResolver) CreatedBy(ctx context.Context, rule *policy.Rule) (*account.User, error) {
	return loader.Load(ctx, rule, func(rule *policy.Rule) id.ID { return rule.CreatedByID }, r.accounts.NamedUsers)
}
