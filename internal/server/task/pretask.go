package task

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// PretaskStatus is where a queued prompt stands.
type PretaskStatus string

// The statuses of a pretask.
const (
	Waiting PretaskStatus = "PENDING"
	Running PretaskStatus = "RUNNING"
	Done    PretaskStatus = "COMPLETED"
)

// Pretask is a prompt in a session's queue.
type Pretask struct {
	db.Row
	keyset.Listed
	SessionID id.ID
	// ExecutionID is its latest execution.
	ExecutionID id.ID `bun:",nullzero"`
	// MessageID is the message that it was, until the execution ended without the agent's having read it.
	MessageID id.ID `bun:",nullzero"`
	// RunsNext is whether it runs even if the queue does not go on by itself.
	RunsNext bool
	// Failed is whether it was started and did not complete: it failed, timed out, or was stopped or interrupted.
	Failed bool
	// FromTask is whether it is an unedited copy of the task's instructions or of one of its initial pretasks.
	FromTask   bool
	Content    string
	OrderIndex int
	Status     PretaskStatus
	CreatedAt  time.Time
	UpdatedAt  time.Time
}

// IsCompleted reports whether the pretask has left its queue.
func (p *Pretask) IsCompleted() bool { return p.Status == Done }

func (p *Pretask) facts() Facts {
	return Facts{PretaskID: p.ID, Content: p.Content, OrderIndex: p.OrderIndex}
}

func sessionOfPretask(p *Pretask) id.ID { return p.SessionID }

// Pretasks returns pretasks by id.
func (s *Service) Pretasks(ctx context.Context, ids []id.ID) (map[id.ID]*Pretask, error) {
	return byID[Pretask](ctx, s, pretasksOf, ids)
}

// Queues returns each session's pretasks that are not yet completed, in order.
// They can hold a gigabyte, so they come without their content; see PretaskContents.
func (s *Service) Queues(ctx context.Context, sessionIDs []id.ID) (map[id.ID][]*Pretask, error) {
	q, err := s.visible(ctx, whereIn(pretasksOf, "session_id", sessionIDs))
	if err != nil {
		return nil, err
	}
	return db.Grouped(ctx, inQueue(q).ExcludeColumn("content"), sessionOfPretask)
}

// NextPretasks returns each session's first pending pretask.
func (s *Service) NextPretasks(ctx context.Context, sessionIDs []id.ID) (map[id.ID]*Pretask, error) {
	return oneEach(ctx, s, func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		pending := where(whereIn(pretasksOf, "session_id", sessionIDs), "status", Waiting)
		return inQueue(pending(conn, caller).DistinctOn("session_id").Order("session_id"))
	}, sessionOfPretask)
}

// PretaskContents returns each pretask's prompt.
func (s *Service) PretaskContents(ctx context.Context, pretaskIDs []id.ID) (map[id.ID]string, error) {
	return textsOf(ctx, s, pretasksOf, "content", pretaskIDs)
}

// CompletedPretasks returns a page of each session's completed pretasks, in the order of their completion.
func (s *Service) CompletedPretasks(ctx context.Context, sessionIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[Pretask], error) {
	parent := keyset.Parent[Pretask]{Column: "session_id", Of: sessionOfPretask}
	return listEach(ctx, s, where(pretasksOf, "status", Done), parent, sessionIDs, keyset.OldestFirst, r)
}

func inQueue(q *bun.SelectQuery) *bun.SelectQuery {
	return q.Where("status <> ?", Done).Order("order_index")
}

func (c *change) newPretask(content string) *Pretask {
	return &Pretask{
		Row: db.NewRow(id.Pretask, c.session.WorkspaceID), SessionID: c.session.ID, Content: content, Status: Waiting,
		CreatedAt: c.Now, UpdatedAt: c.Now,
	}
}

func (c *change) savePretask(ctx context.Context, p *Pretask, columns ...string) error {
	p.UpdatedAt = c.Now
	_, err := c.NewUpdate().Model(p).Column(append(columns, "updated_at")...).WherePK().Returning("NULL").Exec(ctx)
	return err
}

// completePretask also draws a new position, which makes the pretask the last of the completed ones.
func (c *change) completePretask(ctx context.Context, p *Pretask) error {
	p.Status, p.UpdatedAt = Done, c.Now
	_, err := c.NewUpdate().Model(p).Set("status = ?status, updated_at = ?updated_at, position = DEFAULT").WherePK().Returning("NULL").Exec(ctx)
	return err
}
