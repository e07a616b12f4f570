package query

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// UnreadSQL is the SQL condition for a person's message that the bot has not acknowledged.
const UnreadSQL = "delivered_at IS NULL AND starts_with(author_id, 'user_')"

// Messages returns messages by id.
func (s *Reader) Messages(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Message, error) {
	return byID[engine.Message](ctx, s, partsOf[engine.Message], ids)
}

// MessageFilter selects messages. An empty field matches all.
type MessageFilter struct {
	Kinds []engine.MessageKind
	// Undelivered selects people's messages that the agent has not acknowledged.
	Undelivered bool
}

func (f MessageFilter) scope(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	q := whereIn(partsOf[engine.Message], "kind", f.Kinds)(conn, caller)
	if f.Undelivered {
		q.Where(UnreadSQL)
	}
	return q
}

// MessagesOf returns a page of each execution's messages, oldest first.
func (s *Reader) MessagesOf(ctx context.Context, executionIDs []id.ID, f MessageFilter, r keyset.Request) (map[id.ID]*keyset.Page[engine.Message], error) {
	parent := keyset.Parent[engine.Message]{Column: "execution_id", Of: func(m *engine.Message) id.ID { return m.ExecutionID }}
	return listEach(ctx, s, f.scope, parent, executionIDs, keyset.OldestFirst, r)
}

// MessagesOfSubtasks returns a page of each subtask's messages, oldest first.
func (s *Reader) MessagesOfSubtasks(ctx context.Context, subtaskIDs []id.ID, f MessageFilter, r keyset.Request) (map[id.ID]*keyset.Page[engine.Message], error) {
	parent := keyset.Parent[engine.Message]{Column: "subtask_id", Of: func(m *engine.Message) id.ID { return m.SubtaskID }}
	return listEach(ctx, s, f.scope, parent, subtaskIDs, keyset.OldestFirst, r)
}
