package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
)

func (r mutationResolver) LandSession(ctx context.Context, input engine.LandRequest) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.Land(ctx, input))
}

func (r mutationResolver) AcceptSession(ctx context.Context, sessionID id.ID) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.Accept(ctx, sessionID))
}

func (r mutationResolver) DiscardSession(ctx context.Context, sessionID id.ID) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.Discard(ctx, sessionID))
}

func (r mutationResolver) ReportBranch(ctx context.Context, input engine.BranchReport) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.ReportBranch(ctx, input))
}

func (r mutationResolver) ReportPullRequest(ctx context.Context, input engine.PullRequestReport) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.ReportPullRequest(ctx, input))
}

func (taskResolver) Base(_ context.Context, t *engine.Task) (*string, error) {
	return text.OrNil(t.Base), nil
}

func (taskResolver) Land(_ context.Context, t *engine.Task) (*engine.LandMode, error) {
	return text.OrNil(t.Land), nil
}

func (executionResolver) Landing(_ context.Context, e *engine.Execution) (*engine.Landing, error) {
	if !e.IsLanding() {
		return nil, nil
	}
	return e.Landing, nil
}

func (sessionResolver) Base(_ context.Context, s *engine.Session) (*string, error) {
	return text.OrNil(s.Base), nil
}

func (sessionResolver) Review(_ context.Context, s *engine.Session) (*engine.ReviewStatus, error) {
	return text.OrNil(s.Review), nil
}

func (r sessionResolver) BaseSession(ctx context.Context, s *engine.Session) (*engine.Session, error) {
	return loader.Load(ctx, s, func(s *engine.Session) id.ID { return s.BaseSessionID }, r.tasks.Sessions)
}

func (r sessionResolver) LatestLanding(ctx context.Context, s *engine.Session) (*engine.Execution, error) {
	return loader.Load(ctx, s, func(s *engine.Session) id.ID { return s.LatestLandingID }, r.tasks.Executions)
}
