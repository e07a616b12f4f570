package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/graph/transport"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/api/files"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task"
)

func (r mutationResolver) AddDeliverable(ctx context.Context, input task.Delivery) (*model.DeliverablePayload, error) {
	f, err := r.tasks.Deliver(ctx, input)
	return &model.DeliverablePayload{Deliverable: f}, err
}

func (r fileResolver) Execution(ctx context.Context, f *engine.File) (*engine.Execution, error) {
	return loader.Load(ctx, f, func(f *engine.File) id.ID { return f.ExecutionID }, r.tasks.Executions)
}

func (r fileResolver) FileURL(ctx context.Context, f *engine.File) (string, error) {
	return transport.BaseURL(ctx) + files.Path(f, r.tasks.Grant(f)), nil
}
