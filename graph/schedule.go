package graph

import (
	"context"
	"time"

	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/schedule"
)

func (r queryResolver) PreviewSchedule(ctx context.Context, input schedule.Input, from *time.Time, count int) ([]*time.Time, error) {
	slots, err := r.tasks.PreviewSchedule(ctx, input, from, count)
	pointers := make([]*time.Time, len(slots))
	for i := range slots {
		pointers[i] = &slots[i]
	}
	return pointers, err
}

func (r mutationResolver) SetScheduleEnabled(ctx context.Context, taskID id.ID, enabled bool) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.SetScheduleEnabled(ctx, taskID, enabled))
}

func (taskResolver) Schedule(_ context.Context, t *engine.Task) (*model.Schedule, error) {
	if t.Schedule == nil {
		return nil, nil
	}
	return &model.Schedule{Schedule: t.Schedule, Enabled: t.ScheduleEnabled}, nil
}
