package graph

import (
	"context"

	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task"
)

func (r mutationResolver) ImportSession(ctx context.Context, input engine.Import) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.ImportSession(ctx, input))
}

func (r mutationResolver) ImportSubtask(ctx context.Context, input engine.ImportedSubtask) (*model.SubtaskPayload, error) {
	return subtaskPayload(r.tasks.ImportSubtask(ctx, input))
}

func (r mutationResolver) ImportMessages(ctx context.Context, input engine.ImportedMessages) (*model.SubtaskPayload, error) {
	return subtaskPayload(r.tasks.ImportMessages(ctx, input))
}

func (r mutationResolver) ImportDiff(ctx context.Context, input task.ImportedDiff) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.ImportDiff(ctx, input))
}

func (r mutationResolver) FinishImport(ctx context.Context, input engine.ImportEnd) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.FinishImport(ctx, input))
}

func (r mutationResolver) StartTerminalTurn(ctx context.Context, input engine.TerminalTurn) (*model.SubtaskPayload, error) {
	return subtaskPayload(r.tasks.StartTerminalTurn(ctx, input))
}

func (r mutationResolver) EndTerminalTurn(ctx context.Context, sessionID, subtaskID id.ID, takeNext bool, idempotencyKey *string) (*engine.TurnEnd, error) {
	return r.tasks.EndTerminalTurn(ctx, sessionID, subtaskID, takeNext, orZero(idempotencyKey))
}

func (r mutationResolver) LeaveTerminal(ctx context.Context, sessionID id.ID) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.LeaveTerminal(ctx, sessionID))
}

func (sessionResolver) ImportFingerprint(_ context.Context, s *engine.Session) (*string, error) {
	return text.OrNil(s.ImportFingerprint), nil
}

func (subtaskResolver) ImportFingerprint(_ context.Context, s *engine.Subtask) (*string, error) {
	return text.OrNil(s.ImportFingerprint), nil
}
