package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/graph/transport"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/api/trigger"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task"
)

func (r mutationResolver) SetTrigger(ctx context.Context, input engine.TriggerInput) (*task.TriggerSetting, error) {
	return r.tasks.SetTrigger(ctx, input)
}

func (r mutationResolver) RemoveTrigger(ctx context.Context, taskID id.ID) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.RemoveTrigger(ctx, taskID))
}

func (r mutationResolver) ReplayDelivery(ctx context.Context, deliveryID id.ID, idempotencyKey *string) (*model.DeliveryPayload, error) {
	d, err := r.tasks.ReplayDelivery(ctx, deliveryID, orZero(idempotencyKey))
	return &model.DeliveryPayload{Delivery: d}, err
}

func (r queryResolver) Delivery(ctx context.Context, deliveryID id.ID) (*engine.Delivery, error) {
	return loadOne(ctx, deliveryID, r.tasks.Deliveries)
}

func (taskResolver) Trigger(ctx context.Context, t *engine.Task) (found *model.TaskTrigger, _ error) {
	if t.TriggerID != "" {
		found = &model.TaskTrigger{URL: transport.BaseURL(ctx) + trigger.Path(t.ID), Events: t.TriggerEvents, WaitingDeliveries: t.WaitingDeliveries}
	}
	return found, nil
}

func (r taskResolver) Deliveries(ctx context.Context, t *engine.Task, first int, after *record.Cursor) (*model.DeliveryConnection, error) {
	return loadPageByParent(ctx, t, forward(first, after), r.tasks.DeliveriesOfTasks)
}

func (deliveryResolver) ExternalID(_ context.Context, d *engine.Delivery) (*string, error) {
	return text.OrNil(d.ExternalID), nil
}

func (deliveryResolver) Event(_ context.Context, d *engine.Delivery) (*string, error) {
	return text.OrNil(d.Event), nil
}

func (r deliveryResolver) Payload(ctx context.Context, d *engine.Delivery) (string, error) {
	return loadByParent(ctx, d, r.tasks.DeliveryPayloads)
}

func (r deliveryResolver) Session(ctx context.Context, d *engine.Delivery) (*engine.Session, error) {
	return loader.Load(ctx, d, func(d *engine.Delivery) id.ID { return d.SessionID }, r.tasks.Sessions)
}
