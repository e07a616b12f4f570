package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task/query"
)

func (r queryResolver) Session(ctx context.Context, sessionID id.ID) (*engine.Session, error) {
	return loadOne(ctx, sessionID, r.tasks.Sessions)
}

func (r queryResolver) Sessions(
	ctx context.Context, filter *query.SessionFilter, order query.SessionOrder, direction model.SortDirection, first int, after *record.Cursor,
) (*model.SessionConnection, error) {
	return model.Connect(r.tasks.ListSessions(ctx, orZero(filter), order, toward(direction, first, after)))
}

func (r mutationResolver) OpenSession(ctx context.Context, input engine.NewSession) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.OpenSession(ctx, input))
}

func (r mutationResolver) DeleteSession(ctx context.Context, sessionID id.ID) (*model.DeletePayload, error) {
	return &model.DeletePayload{ID: sessionID}, r.tasks.DeleteSession(ctx, sessionID)
}

func (r mutationResolver) ReleaseSession(ctx context.Context, sessionID id.ID) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.ReleaseSession(ctx, sessionID))
}

func (r mutationResolver) ReportSession(ctx context.Context, input engine.SessionReport) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.ReportSession(ctx, input))
}

func (r mutationResolver) SendPrompt(ctx context.Context, sessionID id.ID, content string, idempotencyKey *string) (*engine.SentPrompt, error) {
	return r.tasks.SendPrompt(ctx, sessionID, content, orZero(idempotencyKey))
}

func sessionPayload(s *engine.Session, err error) (*model.SessionPayload, error) {
	return &model.SessionPayload{Session: s}, err
}

func (sessionResolver) ExternalID(_ context.Context, s *engine.Session) (*string, error) {
	return text.OrNil(s.ExternalID), nil
}

func (sessionResolver) Branch(_ context.Context, s *engine.Session) (*string, error) {
	return text.OrNil(s.Branch), nil
}

func (sessionResolver) BaseCommit(_ context.Context, s *engine.Session) (*string, error) {
	return text.OrNil(s.BaseCommit), nil
}

func (sessionResolver) Title(_ context.Context, s *engine.Session) (*string, error) {
	return text.OrNil(s.Title), nil
}

func (sessionResolver) Project(_ context.Context, s *engine.Session) (*string, error) {
	return text.OrNil(s.Project), nil
}

func (r sessionResolver) Bot(ctx context.Context, s *engine.Session) (*engine.Bot, error) {
	return loader.Load(ctx, s, func(s *engine.Session) id.ID { return s.BotID }, r.accounts.NamedBots)
}

func (r sessionResolver) Runner(ctx context.Context, s *engine.Session) (*engine.Runner, error) {
	return loader.Load(ctx, s, func(s *engine.Session) id.ID { return s.RunnerID }, r.accounts.Runners)
}

func (r sessionResolver) Task(ctx context.Context, s *engine.Session) (*engine.Task, error) {
	return loader.Load(ctx, s, func(s *engine.Session) id.ID { return s.TaskID }, r.tasks.Tasks)
}

func (r sessionResolver) CurrentExecution(ctx context.Context, s *engine.Session) (*engine.Execution, error) {
	return loadByParent(ctx, s, r.tasks.LatestOfSessions)
}

func (r sessionResolver) Usage(ctx context.Context, s *engine.Session) (*engine.Usage, error) {
	return loadByParent(ctx, s, r.tasks.UsageOfSessions)
}
