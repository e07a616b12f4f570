package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/task"
)

func (r query) Session(ctx context.Context, sessionID id.ID) (*task.Session, error) {
	return one(ctx, sessionID, r.tasks.Sessions)
}

func (r query) Sessions(
	ctx context.Context, filter *task.SessionFilter, order task.SessionOrder, first int, after *keyset.Cursor,
) (*model.SessionConnection, error) {
	return model.Connect(r.tasks.ListSessions(ctx, orZero(filter), order, forward(first, after)))
}

func (r mutation) OpenSession(ctx context.Context, input task.NewSession) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.OpenSession(ctx, input))
}

func (r mutation) DeleteSession(ctx context.Context, sessionID id.ID) (*model.DeletePayload, error) {
	return &model.DeletePayload{ID: sessionID}, r.tasks.DeleteSession(ctx, sessionID)
}

func (r mutation) ReleaseSession(ctx context.Context, sessionID id.ID) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.ReleaseSession(ctx, sessionID))
}

func (r mutation) ReportSession(ctx context.Context, input task.SessionReport) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.ReportSession(ctx, input))
}

func (r mutation) SendPrompt(ctx context.Context, sessionID id.ID, content string, idempotencyKey *string) (*task.SentPrompt, error) {
	return r.tasks.SendPrompt(ctx, sessionID, content, orZero(idempotencyKey))
}

func sessionPayload(s *task.Session, err error) (*model.SessionPayload, error) {
	return &model.SessionPayload{Session: s}, err
}

func (sessionResolver) ExternalID(_ context.Context, s *task.Session) (*string, error) {
	return text.OrNil(s.ExternalID), nil
}

func (sessionResolver) Branch(_ context.Context, s *task.Session) (*string, error) {
	return text.OrNil(s.Branch), nil
}

func (sessionResolver) BaseCommit(_ context.Context, s *task.Session) (*string, error) {
	return text.OrNil(s.BaseCommit), nil
}

func (sessionResolver) Title(_ context.Context, s *task.Session) (*string, error) {
	return text.OrNil(s.Title), nil
}

func (sessionResolver) Project(_ context.Context, s *task.Session) (*string, error) {
	return text.OrNil(s.Project), nil
}

func (r sessionResolver) Bot(ctx context.Context, s *task.Session) (*account.Bot, error) {
	return loader.Load(ctx, s, func(s *task.Session) id.ID { return s.BotID }, r.accounts.NamedBots)
}

func (r sessionResolver) Runner(ctx context.Context, s *task.Session) (*account.Runner, error) {
	return loader.Load(ctx, s, func(s *task.Session) id.ID { return s.RunnerID }, r.accounts.Runners)
}

func (r sessionResolver) Task(ctx context.Context, s *task.Session) (*task.Task, error) {
	return loader.Load(ctx, s, func(s *task.Session) id.ID { return s.TaskID }, r.tasks.Tasks)
}

func (r sessionResolver) CurrentExecution(ctx context.Context, s *task.Session) (*task.Execution, error) {
	return own(ctx, s, r.tasks.LatestOfSessions)
}

func (r sessionResolver) Usage(ctx context.Context, s *task.Session) (*task.Usage, error) {
	return own(ctx, s, r.tasks.UsageOfSessions)
}
