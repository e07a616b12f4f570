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
	q := db.Select[engine.Delivery](conn, caller.WorkspaceID).Where("?", !caller.IsBot())
	if caller.Scope.IsLimited() {
		q.Where("task_id IN (?)", tasksOf(conn, caller).Column("id"))
	}
	return q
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

// DeliveryLines returns the deliveries that started each session, as its first prompt has them. So its bot may read them too.
func (s *Reader) DeliveryLines(ctx context.Context, sessionIDs []id.ID) (map[id.ID]string, error) {
	sessions, err := s.visible(ctx, whereIn(sessionsOf, "id", sessionIDs))
	if err != nil {
		return nil, err
	}
	var rows []struct {
		SessionID      id.ID
		Event, Payload string
	}
	err = s.db.NewRaw("SELECT session_id, coalesce(event, '') AS event, payload FROM deliveries WHERE session_id IN (?) ORDER BY position", sessions.Column("id")).Scan(ctx, &rows)
	lines := map[id.ID]string{}
	for _, row := range rows {
		lines[row.SessionID] += (&engine.Delivery{Event: row.Event}).Line(row.Payload)
	}
	return lines, err
}
