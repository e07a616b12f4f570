package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/task"
)

func (r mutation) AddPretask(ctx context.Context, input task.NewPretask) (*model.PretaskPayload, error) {
	return pretaskPayload(r.tasks.AddPretask(ctx, input))
}

func (r mutation) UpdatePretask(ctx context.Context, pretaskID id.ID, content string) (*model.PretaskPayload, error) {
	return pretaskPayload(r.tasks.UpdatePretask(ctx, pretaskID, content))
}

func (r mutation) DeletePretask(ctx context.Context, pretaskID id.ID) (*model.DeletePayload, error) {
	return &model.DeletePayload{ID: pretaskID}, r.tasks.DeletePretask(ctx, pretaskID)
}

func (r mutation) CompletePretask(ctx context.Context, pretaskID id.ID) (*model.PretaskPayload, error) {
	return pretaskPayload(r.tasks.CompletePretask(ctx, pretaskID))
}

func (r mutation) ReorderPretasks(ctx context.Context, sessionID id.ID, pretaskIDs []id.ID) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.ReorderPretasks(ctx, sessionID, pretaskIDs))
}

func (r mutation) SetAutoExecute(ctx context.Context, sessionID id.ID, enabled bool) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.SetAutoExecute(ctx, sessionID, enabled))
}

func (r mutation) RunNextPretask(ctx context.Context, sessionID id.ID, idempotencyKey *string) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.RunNextPretask(ctx, sessionID, orZero(idempotencyKey)))
}

func (r mutation) RetryPrompt(ctx context.Context, sessionID id.ID, idempotencyKey *string) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.RetryPrompt(ctx, sessionID, orZero(idempotencyKey)))
}

func (r mutation) SkipPrompt(ctx context.Context, sessionID id.ID, idempotencyKey *string) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.SkipPrompt(ctx, sessionID, orZero(idempotencyKey)))
}

func pretaskPayload(p *task.Pretask, err error) (*model.PretaskPayload, error) {
	return &model.PretaskPayload{Pretask: p}, err
}

func (sessionResolver) HoldReason(_ context.Context, s *task.Session) (*task.HoldReason, error) {
	return text.OrNil(s.HoldReason), nil
}

func (r sessionResolver) Pretasks(ctx context.Context, s *task.Session) ([]*task.Pretask, error) {
	return own(ctx, s, r.tasks.Queues)
}

func (r sessionResolver) NextPretask(ctx context.Context, s *task.Session) (*task.Pretask, error) {
	return own(ctx, s, r.tasks.NextPretasks)
}

func (r sessionResolver) FailedPrompt(ctx context.Context, s *task.Session) (*task.Pretask, error) {
	return own(ctx, s, r.tasks.FailedPrompts)
}

func (r sessionResolver) CompletedPretasks(ctx context.Context, s *task.Session, first int, after *keyset.Cursor) (*model.PretaskConnection, error) {
	return ownPage(ctx, s, forward(first, after), r.tasks.CompletedPretasks)
}

func (r executionResolver) Pretask(ctx context.Context, e *task.Execution) (*task.Pretask, error) {
	return loader.Load(ctx, e, func(e *task.Execution) id.ID { return e.PretaskID }, r.tasks.Pretasks)
}

func (r messageResolver) Pretask(ctx context.Context, m *task.Message) (*task.Pretask, error) {
	return own(ctx, m, r.tasks.PretasksOfMessages)
}

func (r pretaskResolver) Content(ctx context.Context, p *task.Pretask) (string, error) {
	if p.Content != "" {
		return p.Content, nil
	}
	return own(ctx, p, r.tasks.PretaskContents)
}

func (r pretaskResolver) Session(ctx context.Context, p *task.Pretask) (*task.Session, error) {
	return loader.Load(ctx, p, func(p *task.Pretask) id.ID { return p.SessionID }, r.tasks.Sessions)
}

func (r pretaskResolver) Execution(ctx context.Context, p *task.Pretask) (*task.Execution, error) {
	return loader.Load(ctx, p, func(p *task.Pretask) id.ID { return p.ExecutionID }, r.tasks.Executions)
}
