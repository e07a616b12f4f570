package graph

import (
	"context"

	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/task"
)

func (r mutation) ImportSession(ctx context.Context, input task.Import) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.ImportSession(ctx, input))
}

func (r mutation) ImportSubtask(ctx context.Context, input task.ImportedSubtask) (*model.SubtaskPayload, error) {
	return subtaskPayload(r.tasks.ImportSubtask(ctx, input))
}

func (r mutation) ImportMessages(ctx context.Context, input task.ImportedMessages) (*model.SubtaskPayload, error) {
	return subtaskPayload(r.tasks.ImportMessages(ctx, input))
}

func (r mutation) ImportDiff(ctx context.Context, input task.ImportedDiff) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.ImportDiff(ctx, input))
}

func (r mutation) FinishImport(ctx context.Context, input task.ImportEnd) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.FinishImport(ctx, input))
}

func (r mutation) StartTerminalTurn(ctx context.Context, input task.TerminalTurn) (*model.SubtaskPayload, error) {
	return subtaskPayload(r.tasks.StartTerminalTurn(ctx, input))
}

func (r mutation) EndTerminalTurn(ctx context.Context, sessionID, subtaskID id.ID, takeNext bool, idempotencyKey *string) (*task.TurnEnd, error) {
	return r.tasks.EndTerminalTurn(ctx, sessionID, subtaskID, takeNext, orZero(idempotencyKey))
}

func (r mutation) LeaveTerminal(ctx context.Context, sessionID id.ID) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.LeaveTerminal(ctx, sessionID))
}

func (sessionResolver) ImportFingerprint(_ context.Context, s *task.Session) (*string, error) {
	return text.OrNil(s.ImportFingerprint), nil
}

func (subtaskResolver) ImportFingerprint(_ context.Context, s *task.Subtask) (*string, error) {
	return text.OrNil(s.ImportFingerprint), nil
}
