package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task"
)

func (r mutationResolver) AddComment(ctx context.Context, input engine.NewComment) (*model.CommentPayload, error) {
	comment, err := r.tasks.AddComment(ctx, input)
	return &model.CommentPayload{Comment: comment}, err
}

func (r mutationResolver) DeleteComment(ctx context.Context, commentID id.ID) (*model.DeletePayload, error) {
	return &model.DeletePayload{ID: commentID}, r.tasks.DeleteComment(ctx, commentID)
}

func (r mutationResolver) SendComments(ctx context.Context, sessionID id.ID, idempotencyKey *string) (*model.SessionPayload, error) {
	return sessionPayload(r.tasks.SendComments(ctx, sessionID, orZero(idempotencyKey)))
}

func (r sessionResolver) Comments(ctx context.Context, s *engine.Session) ([]*engine.Comment, error) {
	return loadByParent(ctx, s, r.tasks.CommentsOfSessions)
}

func (r commentResolver) Author(ctx context.Context, c *engine.Comment) (model.Actor, error) {
	return loader.Load(ctx, c, func(c *engine.Comment) id.ID { return c.AuthorID }, r.links.Actors)
}

func (r queryResolver) Blame(ctx context.Context, sessionID id.ID, path string) ([]*task.BlameRange, error) {
	return r.tasks.Blame(ctx, sessionID, path)
}

func (r blameRangeResolver) Subtask(ctx context.Context, b *task.BlameRange) (*engine.Subtask, error) {
	return loader.Load(ctx, b, func(b *task.BlameRange) id.ID { return b.SubtaskID }, r.tasks.Subtasks)
}

func (r queryResolver) FileText(ctx context.Context, sessionID id.ID, ref, path string) (string, error) {
	return r.tasks.FileText(ctx, sessionID, ref, path)
}

func (r queryResolver) FileRequests(ctx context.Context, runnerID id.ID) ([]*task.FileRequest, error) {
	return r.tasks.FileRequests(ctx, runnerID)
}

func (r mutationResolver) AnswerFileRequest(ctx context.Context, requestID id.ID, text, reason *string) (*model.DeletePayload, error) {
	return &model.DeletePayload{ID: requestID}, r.tasks.AnswerFileRequest(ctx, requestID, text, orZero(reason))
}
