package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/record"
)

func (r mutationResolver) AddPretask(ctx context.Context, input engine.NewPretask) (*model.PretaskPayload, error) {
	return pretaskPayload(r.tasks.AddPretask(ctx, input))
}

func (r mutationResolver) UpdatePretask(ctx context.Context, pretaskID id.ID, content string, ifRevision *string) (*model.PretaskPayload, error) {
	return pretaskPayload(r.tasks.UpdatePretask(ctx, pretaskID, content, ifRevision))
}

func (r mutationResolver) DeletePretask(ctx context.Context, pretaskID id.ID) (*model.DeletePayload, error) {
	return &model.DeletePayload{ID: pretaskID}, r.tasks.DeletePretask(ctx, pretaskID)
}

func (r mutationResolver) CompletePretask(ctx context.Context, pretaskID id.ID) (*model.PretaskPayload, error) {
	return pretaskPayload(r.tasks.CompletePretask(ctx, pretaskID))
}

func (r mutationResolver) ReorderPretasks(ctx context.Context, sessionID id.ID, pretaskIDs []id.ID) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.ReorderPretasks(ctx, sessionID, pretaskIDs))
}

func (r mutationResolver) SetAutoExecute(ctx context.Context, sessionID id.ID, enabled bool) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.SetAutoExecute(ctx, sessionID, enabled))
}

func (r mutationResolver) RunNextPretask(ctx context.Context, sessionID id.ID, idempotencyKey *string) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.RunNextPretask(ctx, sessionID, orZero(idempotencyKey)))
}

func (r mutationResolver) RetryPrompt(ctx context.Context, sessionID id.ID, idempotencyKey *string) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.RetryPrompt(ctx, sessionID, orZero(idempotencyKey)))
}

func (r mutationResolver) SkipPrompt(ctx context.Context, sessionID id.ID, idempotencyKey *string) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.SkipPrompt(ctx, sessionID, orZero(idempotencyKey)))
}

func pretaskPayload(p *engine.Pretask, err error) (*model.PretaskPayload, error) {
	return &model.PretaskPayload{Pretask: p}, err
}

func (sessionResolver) HoldReason(_ context.Context, s *engine.Session) (*engine.HoldReason, error) {
	return text.OrNil(s.HoldReason), nil
}

func (r sessionResolver) Pretasks(ctx context.Context, s *engine.Session) ([]*engine.Pretask, error) {
	return loadByParent(ctx, s, r.tasks.Queues)
}

func (r sessionResolver) NextPretask(ctx context.Context, s *engine.Session) (*engine.Pretask, error) {
	return loadByParent(ctx, s, r.tasks.NextPretasks)
}

func (r sessionResolver) FailedPrompt(ctx context.Context, s *engine.Session) (*engine.Pretask, error) {
	return loadByParent(ctx, s, r.tasks.FailedPrompts)
}

func (r sessionResolver) CompletedPretasks(ctx context.Context, s *engine.Session, first int, after *record.Cursor) (*model.PretaskConnection, error) {
	return loadPageByParent(ctx, s, forward(first, after), r.tasks.CompletedPretasks)
}

func (r executionResolver) Pretask(ctx context.Context, e *engine.Execution) (*engine.Pretask, error) {
	return loader.Load(ctx, e, func(e *engine.Execution) id.ID { return e.PretaskID }, r.tasks.Pretasks)
}

func (r messageResolver) Pretask(ctx context.Context, m *engine.Message) (*engine.Pretask, error) {
	return loadByParent(ctx, m, r.tasks.PretasksOfMessages)
}

func (r pretaskResolver) Content(ctx context.Context, p *engine.Pretask) (string, error) {
	if p.Content != "" {
		return p.Content, nil
	}
	return loadByParent(ctx, p, r.tasks.PretaskContents)
}

func (r pretaskResolver) Revision(ctx context.Context, p *engine.Pretask) (string, error) {
	content, err := r.Content(ctx, p)
	return engine.PretaskRevision(content), err
}

func (r pretaskResolver) Session(ctx context.Context, p *engine.Pretask) (*engine.Session, error) {
	return loader.Load(ctx, p, func(p *engine.Pretask) id.ID { return p.SessionID }, r.tasks.Sessions)
}

func (r pretaskResolver) Execution(ctx context.Context, p *engine.Pretask) (*engine.Execution, error) {
	return loader.Load(ctx, p, func(p *engine.Pretask) id.ID { return p.ExecutionID }, r.tasks.Executions)
}
