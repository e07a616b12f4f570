package task

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/account"
	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/id"
)

// HoldReason is why a queue stands still.
type HoldReason string

// The reasons. The first three are named after the status that an execution ended with.
const (
	HeldByFailure            = HoldReason(Failed)
	HeldByStop               = HoldReason(Stopped)
	HeldByTimeout            = HoldReason(TimedOut)
	HeldByPause   HoldReason = "PAUSED"
	HeldByTask    HoldReason = "TASK_BUSY"
)

// goOn settles the queue of the execution that has just ended, and starts what runs next: its
// unread messages, or else its session's queue, or else that of another of the task's sessions.
func (c *change) goOn(ctx context.Context, paused bool) error {
	run := c.run
	if err := c.useSession(ctx, run.SessionID); err != nil {
		return err
	}
	c.doubtBriefing()
	if err := c.settlePretask(ctx); err != nil {
		return err
	}
	q, err := c.queue(ctx)
	if err != nil {
		return err
	}
	c.session.HoldReason = holdAfter(c.session.HoldReason, run, paused, q)
	if err := c.queueUnread(ctx, q, run.Status == Completed && !paused); err != nil {
		return err
	}
	if run.PretaskID != "" && len(q) == 0 {
		if err := c.announceIfEmpty(ctx); err != nil {
			return err
		}
	}
	if err := c.advance(ctx); err != nil || c.taskRuns() {
		return err
	}
	return c.advanceOthers(ctx, paused)
}

// holdAfter returns what holds a queue once an execution has ended.
func holdAfter(before HoldReason, run *Execution, paused bool, waiting queue) HoldReason {
	switch {
	case before == HeldByStop && len(waiting) > 0:
		return before // only a person lets go on what a person stopped
	case run.Status == Failed && run.Trigger == Reverting:
		return before // it changed nothing
	case run.Status != Completed:
		return HoldReason(run.Status)
	case paused:
		return HeldByPause
	case run.Trigger == Typed:
		return ""
	}
	return before
}

// settlePretask completes the pretask of the execution that has ended, or else leaves it pending at the head.
func (c *change) settlePretask(ctx context.Context) error {
	if c.run.PretaskID == "" {
		return nil
	}
	p, err := reread[Pretask](ctx, c, c.run.PretaskID)
	if err != nil {
		return err
	}
	facts := p.facts()
	if c.run.Status == Completed {
		c.emit(PretaskCompleted, facts)
		return c.completePretask(ctx, p)
	}
	p.Status, facts.Status, facts.Error = Waiting, c.run.Status, c.run.Error
	c.emit(PretaskFailed, facts)
	return c.savePretask(ctx, p, "status")
}

// advance starts the session's next pretask, if one is due.
func (c *change) advance(ctx context.Context) error {
	if c.sessionRuns() {
		return nil
	}
	q, err := c.queue(ctx)
	due := slices.IndexFunc(q, func(p *Pretask) bool { return p.RunsNext || c.session.goesOn() })
	if due < 0 {
		return err
	}
	if c.taskRuns() {
		c.session.HoldReason = HeldByTask
		return nil
	}
	// The end of an execution must not fail because its bot has just been archived.
	if _, err := account.HoldBot(ctx, c.Tx, c.session.WorkspaceID, "", c.session.BotID); fault.Is(err, fault.CodeConflict) {
		c.session.HoldReason = HeldByStop
		return nil
	} else if err != nil {
		return err
	}
	return c.runPretask(ctx, q[due].ID)
}

// goesOn reports whether the session's queue runs by itself. That of a session which never ran waits for its first turn.
func (s *Session) goesOn() bool {
	return s.AutoExecute && s.HoldReason == "" && s.CurrentExecutionID != ""
}

// advanceOthers gives the task, now free, to the session that has waited longest for it. A pause holds them all instead.
func (c *change) advanceOthers(ctx context.Context, paused bool) error {
	var waiting []id.ID
	err := c.NewSelect().Table("sessions").Column("id").Where("task_id = ? AND hold_reason = ?", c.task.ID, HeldByTask).
		Order("updated_at", "position").Scan(ctx, &waiting)
	if err != nil {
		return err
	}
	for _, sessionID := range waiting {
		if err := c.useSession(ctx, sessionID); err != nil {
			return err
		}
		if c.session.HoldReason = ""; paused {
			c.session.HoldReason = HeldByPause
		}
		if err := c.advance(ctx); err != nil || c.taskRuns() {
			return err
		}
	}
	return nil
}
