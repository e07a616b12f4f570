package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/query"
)

func (r mutationResolver) CreateChildTask(ctx context.Context, input engine.NewChild) (*model.ChildTaskPayload, error) {
	child, err := r.tasks.CreateChild(ctx, input)
	return &model.ChildTaskPayload{Child: child}, err
}

func (r mutationResolver) SubmitVerdict(ctx context.Context, input engine.NewVerdict) (*model.ExecutionPayload, error) {
	return executionPayload(r.tasks.SubmitVerdict(ctx, input))
}

func (r taskResolver) Parent(ctx context.Context, t *engine.Task) (*engine.Task, error) {
	return loader.Load(ctx, t, func(t *engine.Task) id.ID { return t.ParentID }, r.tasks.Tasks)
}

func (r taskResolver) Reviewer(ctx context.Context, t *engine.Task) (*engine.Bot, error) {
	return loader.Load(ctx, t, func(t *engine.Task) id.ID { return t.ReviewerID }, r.accounts.Bots)
}

func (r sessionResolver) Children(ctx context.Context, s *engine.Session) ([]*query.ChildTask, error) {
	return loadByParent(ctx, s, r.tasks.Children)
}

func (r childTaskResolver) Diff(ctx context.Context, child *query.ChildTask, excludes []string) (*diffstore.Diff, error) {
	return diffOf(ctx, r.tasks.Diffs, child, func(child *query.ChildTask) id.ID { return child.DiffID }, excludes)
}

func (r sessionResolver) ReviewedDiff(ctx context.Context, s *engine.Session, excludes []string) (*diffstore.Diff, error) {
	diffID, err := loadByParent(ctx, s, r.tasks.ReviewedDiffIDs)
	if diffID == "" {
		return nil, err
	}
	diffs, err := r.tasks.Diffs.Diffs(ctx, []id.ID{diffID}, excludes)
	return diffs[diffID], err
}

func (r secondOpinionResolver) Task(ctx context.Context, o *engine.SecondOpinion) (*engine.Task, error) {
	return loader.Load(ctx, o, func(o *engine.SecondOpinion) id.ID { return o.TaskID }, r.tasks.Tasks)
}
