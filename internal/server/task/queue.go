package task

import (
	"context"
	"slices"

	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
)

const maxPretasks = 1000

// queue is a session's pretasks that are not yet completed, in order. One that
// is running is first. They come without their content, which can be megabytes each.
type queue []*Pretask

func (c *change) queue(ctx context.Context) (queue, error) {
	return db.All[Pretask](ctx, inQueue(c.NewSelect().Model((*Pretask)(nil)).ExcludeColumn("content").Where("session_id = ?", c.session.ID)))
}

// enqueue puts new pretasks last.
func (c *change) enqueue(ctx context.Context, added ...*Pretask) error {
	q, err := c.queue(ctx)
	if err != nil {
		return err
	}
	if len(q)+len(added) > maxPretasks {
		return fault.Limit("content", "this queue holds %d prompts already, which is the limit; wait, or delete some", maxPretasks)
	}
	return c.insert(ctx, q, len(q), added)
}

// insert puts new pretasks into the queue at a place, and moves those behind it back.
func (c *change) insert(ctx context.Context, q queue, place int, added []*Pretask) error {
	var first int
	if place < len(q) {
		first = q[place].OrderIndex
		_, err := c.NewUpdate().Table("pretasks").Set("order_index = order_index + ?", len(added)).
			Where("session_id = ? AND status <> ? AND order_index >= ?", c.session.ID, Done, first).Exec(ctx)
		if err != nil {
			return err
		}
	} else if err := c.NewRaw("SELECT coalesce(max(order_index) + 1, 0) FROM pretasks WHERE session_id = ?", c.session.ID).Scan(ctx, &first); err != nil {
		return err
	}
	for i, p := range added {
		p.OrderIndex = first + i
	}
	c.emitForSession(PretaskQueueChanged, c.session, Facts{})
	_, err := c.NewInsert().Model(&added).Returning("NULL").Exec(ctx)
	return err
}

// ReorderPretasks puts the named pretasks first, in that order. The rest keep theirs.
// One that has started or completed since the caller looked stays where it is.
func (s *Service) ReorderPretasks(ctx context.Context, sessionID id.ID, pretaskIDs []id.ID) (*Session, error) {
	return s.actOnSession(ctx, "sessionId", sessionID, func(c *change) error {
		rank, err := c.rank(ctx, pretaskIDs)
		if err != nil {
			return err
		}
		return c.putFirst(ctx, rank)
	})
}

// putFirst sorts the pending pretasks by rank, lowest first. Those of equal rank keep their order.
func (c *change) putFirst(ctx context.Context, rank map[id.ID]int) error {
	q, err := c.queue(ctx)
	if err != nil {
		return err
	}
	before := slices.DeleteFunc(q, func(p *Pretask) bool { return p.Status == Running })
	after := slices.SortedStableFunc(slices.Values(before), func(a, b *Pretask) int { return rank[a.ID] - rank[b.ID] })
	if slices.Equal(before, after) {
		return nil
	}
	ids, indexes := make([]id.ID, len(after)), make([]int, len(after))
	for i := range after {
		ids[i], indexes[i] = after[i].ID, before[i].OrderIndex
	}
	c.emitForSession(PretaskQueueChanged, c.session, Facts{})
	_, err = c.ExecContext(ctx, `
			UPDATE pretasks SET order_index = placed.order_index FROM unnest(?::text[], ?::integer[]) AS placed (id, order_index)
			WHERE pretasks.id = placed.id AND pretasks.order_index <> placed.order_index`, pgdialect.Array(ids), pgdialect.Array(indexes))
	return err
}

// rank gives the named pretasks rising numbers below 0, which is the rank of all others.
func (c *change) rank(ctx context.Context, pretaskIDs []id.ID) (map[id.ID]int, error) {
	if len(pretaskIDs) > maxPretasks {
		return nil, fault.Limit("pretaskIds", "may hold at most %d, as a queue does", maxPretasks)
	}
	named, err := db.ByID[Pretask](ctx, pretasksOf(c, c.caller).Column("id", "session_id"), pretaskIDs)
	if err != nil {
		return nil, err
	}
	rank := make(map[id.ID]int, len(pretaskIDs))
	for i, pretaskID := range pretaskIDs {
		switch p := named[pretaskID]; {
		case p == nil:
			return nil, fault.NotFound("pretaskIds", id.Pretask, pretaskID)
		case p.SessionID != c.session.ID:
			return nil, fault.New(fault.CodeForbidden, "pretaskIds", "%s is in another session's queue; leave it out", pretaskID)
		case rank[pretaskID] != 0:
			return nil, fault.Invalid("pretaskIds", "names %s twice; name each pretask once", pretaskID)
		}
		rank[pretaskID] = i - len(pretaskIDs)
	}
	return rank, nil
}

// SetAutoExecute sets whether a queue goes on by itself. Turning that on also lifts a hold.
func (s *Service) SetAutoExecute(ctx context.Context, sessionID id.ID, enabled bool) (*Session, error) {
	return s.actOnSession(ctx, "sessionId", sessionID, func(c *change) error {
		if enabled {
			if err := c.consentToSpend(ctx); err != nil {
				return err
			}
		}
		if c.session.AutoExecute = enabled; enabled || c.session.HoldReason == HeldByTask {
			c.session.HoldReason = ""
		}
		return c.advance(ctx)
	})
}

// RunNextPretask lifts a hold, and starts an idle session's first pretask.
func (s *Service) RunNextPretask(ctx context.Context, sessionID id.ID, idempotencyKey string) (*Session, error) {
	return s.actOnSession(ctx, "sessionId", sessionID, func(c *change) error {
		_, err := c.sessionKeys("next").once(ctx, idempotencyKey, func() (id.ID, error) { return sessionID, c.runNextPretask(ctx) })
		return err
	})
}

func (c *change) runNextPretask(ctx context.Context) error {
	q, err := c.queue(ctx)
	if err == nil && !c.session.InTerminal {
		err = c.requireIdle()
	}
	if err != nil {
		return err
	}
	if len(q) == 0 && c.session.HoldReason == "" {
		return fault.Conflict("this session's queue is empty; add a pretask first")
	}
	if err := c.consentToSpend(ctx); err != nil {
		return err
	}
	if c.session.HoldReason = ""; len(q) == 0 {
		return nil
	}
	if c.session.InTerminal { // its hook takes the first pending one when the turn ends
		pending := slices.DeleteFunc(q, func(p *Pretask) bool { return p.Status == Running })
		return c.setRunsNext(ctx, pending[:min(len(pending), 1)], true)
	}
	return c.runPretask(ctx, q[0].ID)
}

func (c *change) runPretask(ctx context.Context, pretaskID id.ID) error {
	p, err := reread[Pretask](ctx, c, pretaskID)
	if err != nil {
		return err
	}
	if err := c.createExecution(ctx, &Execution{Trigger: Queued, PretaskID: p.ID}, p.Content); err != nil {
		return err
	}
	if p.MessageID != "" {
		if err := c.reattach(ctx, p.MessageID); err != nil {
			return err
		}
	}
	p.Status, p.ExecutionID, p.FromTask = Running, c.run.ID, p.FromTask || c.run.madeItsTask()
	c.emit(PretaskStarted, p.facts())
	return c.savePretask(ctx, p, "status", "execution_id", "from_task")
}

func (c *change) announceIfEmpty(ctx context.Context) error {
	left, err := inQueue(c.NewSelect().Table("pretasks").Where("session_id = ?", c.session.ID)).Exists(ctx)
	if err == nil && !left {
		c.emitForSession(PretaskQueueEmpty, c.session, Facts{})
	}
	return err
}
