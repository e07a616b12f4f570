package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task"
	"github.com/errand/errand/internal/server/task/query"
)

func (r executionResolver) Messages(
	ctx context.Context, e *engine.Execution, first *int, after *record.Cursor, last *int, before *record.Cursor,
	kinds []engine.MessageKind, undelivered bool,
) (*model.MessageConnection, error) {
	filter := query.MessageFilter{Kinds: kinds, Undelivered: undelivered}
	return messagePage(ctx, e, r.tasks.MessagesOf, filter, first, after, last, before)
}

func (r subtaskResolver) Messages(
	ctx context.Context, s *engine.Subtask, first *int, after *record.Cursor, last *int, before *record.Cursor, kinds []engine.MessageKind,
) (*model.MessageConnection, error) {
	return messagePage(ctx, s, r.tasks.MessagesOfSubtasks, query.MessageFilter{Kinds: kinds}, first, after, last, before)
}

// messagePage loads a page of the parent's messages, by default the last page.
func messagePage[P keyed](
	ctx context.Context, parent P,
	fetch func(context.Context, []id.ID, query.MessageFilter, keyset.Request) (map[id.ID]*keyset.Page[engine.Message], error),
	filter query.MessageFilter, first *int, after *record.Cursor, last *int, before *record.Cursor,
) (*model.MessageConnection, error) {
	request := keyset.Request{Size: keyset.DefaultSize, After: orZero(after), Before: orZero(before), FromEnd: orZero(after) == ""}
	switch {
	case first != nil && last != nil:
		return nil, fault.Invalid("last", "cannot go with first; give one of them")
	case first != nil:
		request.Size, request.FromEnd = *first, false
	case last != nil:
		request.Size, request.FromEnd = *last, true
	}
	return model.Connect(loadByParent(ctx, parent, func(ctx context.Context, keys []id.ID) (map[id.ID]*keyset.Page[engine.Message], error) {
		return fetch(ctx, keys, filter, request)
	}))
}

func (r mutationResolver) SendMessage(ctx context.Context, input task.PersonMessage) (*model.MessagePayload, error) {
	m, err := r.tasks.Send(ctx, input)
	return &model.MessagePayload{Message: m}, err
}

func (r mutationResolver) AcknowledgeMessage(ctx context.Context, messageID id.ID) (*model.MessagePayload, error) {
	m, err := r.tasks.Acknowledge(ctx, messageID)
	return &model.MessagePayload{Message: m}, err
}

func (r mutationResolver) ReturnMessage(ctx context.Context, messageID id.ID) (*model.MessagePayload, error) {
	m, err := r.tasks.ReturnMessage(ctx, messageID)
	return &model.MessagePayload{Message: m}, err
}

func (r messageResolver) Author(ctx context.Context, m *engine.Message) (model.Actor, error) {
	return loader.Load(ctx, m, func(m *engine.Message) id.ID { return m.AuthorID }, r.links.Actors)
}

func (r messageResolver) Attachments(ctx context.Context, m *engine.Message) ([]*engine.File, error) {
	return loadByParent(ctx, m, r.tasks.AttachmentsOf)
}

func (r messageResolver) Execution(ctx context.Context, m *engine.Message) (*engine.Execution, error) {
	return loader.Load(ctx, m, func(m *engine.Message) id.ID { return m.ExecutionID }, r.tasks.Executions)
}

func (r messageResolver) Subtask(ctx context.Context, m *engine.Message) (*engine.Subtask, error) {
	return loader.Load(ctx, m, func(m *engine.Message) id.ID { return m.SubtaskID }, r.tasks.Subtasks)
}

func (r executionResolver) Attachments(ctx context.Context, e *engine.Execution) ([]*engine.File, error) {
	return loadByParent(ctx, e, r.tasks.AttachmentsOf)
}
