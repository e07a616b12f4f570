package engine

import (
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

const maxPretasks = 1000

// queue is a session's pretasks that are not yet completed, in order.
type queue []*Pretask

func (c *Change) queue(s *Session) queue {
	q := matching(c, read(c, Queues, s.ID), func(p *Pretask) bool { return p.SessionID == s.ID && !p.IsCompleted() })
	slices.SortStableFunc(q, func(a, b *Pretask) int { return a.OrderIndex - b.OrderIndex })
	return q
}

// pending returns the queue without the pretask that is running.
func (q queue) pending() queue {
	return slices.DeleteFunc(slices.Clone(q), func(p *Pretask) bool { return p.Status == PretaskRunning })
}

// at returns the pretask at a place, or nil past the end.
func (q queue) at(place int) *Pretask {
	if place < 0 || place >= len(q) {
		return nil
	}
	return q[place]
}

// addPretasks puts pretasks into a session's queue ahead of another, or with nil at the end. Each is new, or leaves another queue.
func (c *Change) addPretasks(s *Session, aheadOf *Pretask, added ...*Pretask) {
	if len(added) == 0 {
		return
	}
	var first int
	if aheadOf == nil {
		first = c.nextOrderIndex(s)
	} else {
		first = aheadOf.OrderIndex
		for _, p := range c.queue(s) {
			if p.OrderIndex >= first {
				p.OrderIndex += len(added)
			}
		}
	}
	for i, p := range added {
		if p.OrderIndex = first + i; p.SessionID == s.ID {
			c.insert(p)
		} else {
			c.movePretask(p, s)
		}
	}
	c.emitForSession(s, PretaskQueueChanged, Facts{})
}

// movePretask gives a pretask to another session, in which it has not run yet.
func (c *Change) movePretask(p *Pretask, to *Session) {
	p.SessionID, p.UpdatedAt = to.ID, c.Now
	p.ExecutionID, p.Failed, p.RunsNext = "", false, false
}

func (c *Change) nextOrderIndex(s *Session) int {
	next := read(c, NextOrderIndexes, s.ID)
	for _, p := range c.queue(s) {
		next = max(next, p.OrderIndex+1)
	}
	return next
}

// ReorderPretasks puts the named pretasks first, in that order. The rest keep their order.
// One that has started or completed since the caller looked stays where it is.
func (c *Change) ReorderPretasks(s *Session, pretaskIDs []id.ID) error {
	if len(pretaskIDs) > maxPretasks {
		return fault.Limit("pretaskIds", "may hold at most %d, as a queue does", maxPretasks)
	}
	c.queue(s)
	var outsideQueue []Key
	for _, pretaskID := range pretaskIDs {
		if c.rowsByID[pretaskID] == nil {
			outsideQueue = append(outsideQueue, Pretasks.Key(pretaskID))
		}
	}
	c.need(outsideQueue...)

	rank := make(map[id.ID]int, len(pretaskIDs))
	for i, pretaskID := range pretaskIDs {
		switch p := get(c, Pretasks, pretaskID); {
		case p == nil || p.WorkspaceID != s.WorkspaceID:
			return fault.NotFound("pretaskIds", id.Pretask, pretaskID)
		case p.SessionID != s.ID:
			return fault.New(fault.CodeForbidden, "pretaskIds", "%s is in another session's queue; leave it out", pretaskID)
		case rank[pretaskID] != 0:
			return fault.Invalid("pretaskIds", "names %s twice; name each pretask once", pretaskID)
		}
		rank[pretaskID] = i - len(pretaskIDs)
	}
	c.sortQueue(s, rank)
	return nil
}

// sortQueue sorts the pending pretasks by rank, lowest first. Those without one have rank 0, and keep their order.
func (c *Change) sortQueue(s *Session, rank map[id.ID]int) {
	before := c.queue(s).pending()
	after := slices.SortedStableFunc(slices.Values(before), func(a, b *Pretask) int { return rank[a.ID] - rank[b.ID] })
	if slices.Equal(before, after) {
		return
	}
	indexes := make([]int, len(before))
	for i, p := range before {
		indexes[i] = p.OrderIndex
	}
	for i, p := range after {
		p.OrderIndex = indexes[i]
	}
	c.emitForSession(s, PretaskQueueChanged, Facts{})
}

// SetAutoExecute sets whether a queue advances automatically. Turning that on also lifts a hold.
func (c *Change) SetAutoExecute(s *Session, enabled bool) error {
	if enabled {
		c.renewBudgetIfHeld(s)
	}
	if s.AutoExecute = enabled; enabled || s.HoldReason == HeldByBusyTask {
		s.HoldReason = ""
	}
	return c.advanceQueue(s)
}

// RunNextPretask lifts a hold, and starts an idle session's first pretask.
func (c *Change) RunNextPretask(s *Session, key string) error {
	_, err := c.once(c.sessionKey(s, "next", key), func() (id.ID, error) { return s.ID, c.runNextPretask(s) })
	return err
}

func (c *Change) runNextPretask(s *Session) error {
	if !s.InTerminal {
		if err := c.requireIdle(s); err != nil {
			return err
		}
	}
	q := c.queue(s)
	if len(q) == 0 && s.HoldReason == "" {
		return fault.Conflict("this session's queue is empty; add a pretask first")
	}
	c.renewBudgetIfHeld(s)
	s.HoldReason = ""
	switch next := q.pending().at(0); {
	case !s.InTerminal && c.areChildrenDue(s):
		return c.awaitChildren(s)
	case next == nil:
	case s.InTerminal:
		next.RunsNext = true // the hook takes it when the turn ends
	default:
		return c.startPretask(s, next)
	}
	return nil
}

func (c *Change) startPretask(s *Session, p *Pretask) error {
	last := c.Execution(p.ExecutionID)
	e, prompt := c.resumePrompt(s, p, last)
	if e == nil {
		e, prompt = &Execution{Trigger: TriggerPretask, MergesBase: p.MergesBase}, c.contentOf(p)
	}
	e.PretaskID = p.ID
	if err := c.startExecution(s, e, prompt); err != nil {
		return err
	}
	if last != nil && e.kind().isChecked { // What its earlier work broke was not failing before the prompt.
		c.inheritChecks(c.lastChecked(last), e, false)
	}
	if e.kind().hasAgent {
		c.copyAttachments(p.MessageID, e)
	}
	c.markRunning(p, e)
	return nil
}

func (c *Change) markRunning(p *Pretask, e *Execution) {
	p.Status, p.ExecutionID, p.FromTask, p.UpdatedAt = PretaskRunning, e.ID, p.FromTask || e.isFirstOfTask(), c.Now
	c.emit(e, PretaskStarted, c.pretaskFacts(p))
}

func (c *Change) announceIfEmpty(s *Session) {
	if len(c.queue(s)) == 0 {
		c.emitForSession(s, PretaskQueueEmpty, Facts{})
	}
}
