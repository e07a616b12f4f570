package mcp

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// No tool sets a trigger, because its secret would pass through a model.
var (
	listDeliveriesTool = newTool("list_deliveries", "List a trigger's deliveries", reads,
		`Returns the last 50 requests that a task's trigger accepted, newest first.`,
		(*call).listDeliveries)
	replayDeliveryTool = newTool("replay_delivery", "Replay a delivery", changesEachTime,
		`Runs a task again with the payload of one of its deliveries: now, or once the task is free.`,
		(*call).replayDelivery)
)

type deliveryView struct {
	ID        id.ID                 `json:"id"`
	Event     string                `json:"event,omitempty"`
	Status    engine.DeliveryStatus `json:"status" jsonschema:"WAITING, STARTED or CANCELLED."`
	SessionID id.ID                 `json:"sessionId,omitempty" jsonschema:"The run that took it."`
	CreatedAt time.Time             `json:"createdAt"`
}

func viewDelivery(d *engine.Delivery) deliveryView {
	return deliveryView{d.ID, d.Event, d.Status, d.SessionID, d.CreatedAt.UTC()}
}

type deliveryList struct {
	Deliveries []deliveryView `json:"deliveries,omitempty"`
}

func (c *call) listDeliveries(ctx context.Context, in onTask) (*deliveryList, error) {
	if _, _, err := c.findTask(ctx, in.TaskID); err != nil {
		return nil, err
	}
	pages, err := c.Tasks.DeliveriesOfTasks(ctx, []id.ID{in.TaskID}, keyset.Request{Size: manyItems})
	if err != nil {
		return nil, err
	}
	return &deliveryList{mapped(pages[in.TaskID].Nodes, viewDelivery)}, nil
}

type replayDeliveryInput struct {
	DeliveryID     id.ID  `json:"deliveryId" jsonschema:"From list_deliveries."`
	IdempotencyKey string `json:"idempotencyKey,omitempty" jsonschema:"Any unique text. Repeating it starts nothing more."`
}

func (c *call) replayDelivery(ctx context.Context, in replayDeliveryInput) (*deliveryView, error) {
	d, err := c.Tasks.ReplayDelivery(ctx, in.DeliveryID, in.IdempotencyKey)
	if err != nil {
		return nil, renameField(err, "id", "deliveryId")
	}
	return new(viewDelivery(d)), nil
}
