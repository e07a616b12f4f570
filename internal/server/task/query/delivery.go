package query

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// deliveriesOf is empty for a bot, which gets its run's payloads in the prompt.
func deliveriesOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return db.Select[engine.Delivery](conn, caller.WorkspaceID).Where("?", !caller.IsBot())
}

// Deliveries returns deliveries by id. It needs a person.
func (s *Reader) Deliveries(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Delivery, error) {
	if _, err := auth.Person(ctx, auth.Viewer); err != nil {
		return nil, err
	}
	return byID[engine.Delivery](ctx, s, deliveriesOf, ids)
}

// DeliveriesOfTasks returns a page of each task's deliveries, newest first.
func (s *Reader) DeliveriesOfTasks(ctx context.Context, taskIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[engine.Delivery], error) {
	parent := keyset.Parent[engine.Delivery]{Column: "task_id", Of: func(d *engine.Delivery) id.ID { return d.TaskID }}
	return listEach(ctx, s, deliveriesOf, parent, taskIDs, keyset.NewestFirst, r)
}

// DeliveryPayloads returns each delivery's payload.
func (s *Reader) DeliveryPayloads(ctx context.Context, ids []id.ID) (map[id.ID]string, error) {
	return textsOf(ctx, s, deliveriesOf, "payload", ids)
}
