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

func sessionOfPretask(p *engine.Pretask) id.ID { return p.SessionID }

// Pretasks returns pretasks by id.
func (s *Reader) Pretasks(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Pretask, error) {
	return byID[engine.Pretask](ctx, s, pretasksOf, ids)
}

// Queues returns each session's pretasks that are not yet completed, in order.
// They can hold a gigabyte, so they come without their content; see PretaskContents.
func (s *Reader) Queues(ctx context.Context, sessionIDs []id.ID) (map[id.ID][]*engine.Pretask, error) {
	q, err := s.visible(ctx, whereIn(pretasksOf, "session_id", sessionIDs))
	if err != nil {
		return nil, err
	}
	return db.Grouped(ctx, inQueue(q).ExcludeColumn("content"), sessionOfPretask)
}

// NextPretasks returns each session's first pending pretask.
func (s *Reader) NextPretasks(ctx context.Context, sessionIDs []id.ID) (map[id.ID]*engine.Pretask, error) {
	return oneEach(ctx, s, func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		pending := where(whereIn(pretasksOf, "session_id", sessionIDs), "status", engine.PretaskPending)
		return inQueue(pending(conn, caller).DistinctOn("session_id").Order("session_id"))
	}, sessionOfPretask)
}

// FailedPrompts returns, for each session, the pretask that RetryPrompt and SkipPrompt act on.
func (s *Reader) FailedPrompts(ctx context.Context, sessionIDs []id.ID) (map[id.ID]*engine.Pretask, error) {
	return oneEach(ctx, s, func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		pending := where(whereIn(pretasksOf, "session_id", sessionIDs), "status", engine.PretaskPending)
		return inQueue(pending(conn, caller).Where("failed").DistinctOn("session_id").Order("session_id"))
	}, sessionOfPretask)
}

// PretaskContents returns each pretask's prompt.
func (s *Reader) PretaskContents(ctx context.Context, pretaskIDs []id.ID) (map[id.ID]string, error) {
	return textsOf(ctx, s, pretasksOf, "content", pretaskIDs)
}

// CompletedPretasks returns a page of each session's completed pretasks, in the order of their completion.
func (s *Reader) CompletedPretasks(ctx context.Context, sessionIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[engine.Pretask], error) {
	parent := keyset.Parent[engine.Pretask]{Column: "session_id", Of: sessionOfPretask}
	return listEach(ctx, s, where(pretasksOf, "status", engine.PretaskDone), parent, sessionIDs, keyset.OldestFirst, r)
}

// PretasksOfMessages returns the pretask that each unread message became.
func (s *Reader) PretasksOfMessages(ctx context.Context, messageIDs []id.ID) (map[id.ID]*engine.Pretask, error) {
	return oneEach(ctx, s, whereIn(pretasksOf, "message_id", messageIDs), func(p *engine.Pretask) id.ID { return p.MessageID })
}

func inQueue(q *bun.SelectQuery) *bun.SelectQuery {
	return q.Where("status <> ?", engine.PretaskDone).Order("order_index")
}
