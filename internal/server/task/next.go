package task

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/base/id"
)

// HoldReason is why a queue stands still.
type HoldReason string

// The reasons. The first three are named after the status that an execution ended with.
const (
	HeldByFailure               = HoldReason(Failed)
	HeldByStop                  = HoldReason(Stopped)
	HeldByTimeout               = HoldReason(TimedOut)
	HeldByPause      HoldReason = "PAUSED"
	HeldByBudget     HoldReason = "BUDGET"
	HeldByTask       HoldReason = "TASK_BUSY"
	HeldByDoubt      HoldReason = "INTERRUPTED"
	HeldByRepository HoldReason = "REPOSITORY"
)

// isUnfinishedPrompt reports whether the reason is a prompt that did not complete.
func (r HoldReason) isUnfinishedPrompt() bool {
	return r == HeldByFailure || r == HeldByTimeout || r == HeldByStop || r == HeldByDoubt
}

// goOn settles the queue of the execution that has just ended, and starts what runs next: its unread
// messages, its session's queue, a slot that waited, or the queue of another of the task's sessions.
func (c *change) goOn(ctx context.Context, paused bool) error {
	run := c.run
	if err := c.useSession(ctx, run.SessionID); err != nil {
		return err
	}
	c.doubtBriefing()
	if err := c.settlePrompt(ctx); err != nil {
		return err
	}
	q, err := c.queue(ctx)
	if err != nil {
		return err
	}
	halt, err := c.haltAtEnd(ctx, paused)
	if err != nil {
		return err
	}
	c.session.HoldReason = holdAfter(c.session.HoldReason, run, halt, q)
	if err := c.queueUnread(ctx, q, run.Status == Completed && halt == ""); err != nil {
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
	if err := c.runQueuedSlot(ctx, paused); err != nil || c.taskRuns() {
		return err
	}
	return c.advanceOthers(ctx, paused)
}

// haltAtEnd returns what would have halted the agent, had it not just finished.
func (c *change) haltAtEnd(ctx context.Context, paused bool) (HoldReason, error) {
	over, _, err := c.overBudget(ctx)
	switch {
	case paused:
		return HeldByPause, err
	case over && c.run.RevertsID == "":
		return HeldByBudget, err
	}
	return "", err
}

// holdAfter returns what holds a queue once an execution has ended.
func holdAfter(before HoldReason, run *Execution, halt HoldReason, waiting queue) HoldReason {
	switch {
	case (before == HeldByStop || before == HeldByDoubt) && len(waiting) > 0:
		return before // only a person lets go on what a person stopped
	case run.Error.isRepositoryState():
		return HeldByRepository
	case run.isFailedUndo():
		return before // it changed nothing
	case run.Status != Completed:
		return HoldReason(run.Status)
	case halt != "":
		return halt
	case run.PretaskID == "" && run.RevertsID == "" && waiting.failed() == nil:
		return "" // a typed prompt, or the retry of one
	}
	return before
}

// holdAfterTyped is holdAfter for a typed prompt that completed in a terminal.
func holdAfterTyped(before HoldReason, waiting queue) HoldReason {
	return holdAfter(before, &Execution{Status: Completed}, "", waiting)
}

// settlePrompt completes the pretask of the execution that has ended. A prompt that did not run to its end is left
// pending at the head of the queue, even if it was no pretask before.
func (c *change) settlePrompt(ctx context.Context) error {
	switch run := c.run; {
	case run.PretaskID == "" && (run.ranToEnd() || run.RevertsID != ""):
		return nil
	case run.PretaskID == "":
		return c.queueFailedPrompt(ctx)
	}
	p, err := reread[Pretask](ctx, c, c.run.PretaskID)
	if err != nil {
		return err
	}
	facts := p.facts()
	if c.run.ranToEnd() {
		c.emit(PretaskCompleted, facts)
		return c.completePretask(ctx, p)
	}
	p.Status, p.Failed, facts.Status, facts.Error = Waiting, true, c.run.Status, c.run.Error
	c.emit(PretaskFailed, facts)
	return c.savePretask(ctx, p, "status", "failed")
}

// advance starts the session's next pretask, if one is due.
func (c *change) advance(ctx context.Context) error {
	if c.sessionRuns() || c.session.InTerminal || c.session.BotID == "" {
		return nil
	}
	q, err := c.queue(ctx)
	due := q.due(c.session)
	if due == nil {
		return err
	}
	if c.taskRuns() {
		c.session.HoldReason = HeldByTask
		return nil
	}
	if active, err := c.botIsActive(ctx, c.session.BotID); !active {
		c.session.HoldReason = HeldByStop
		return err
	}
	return c.runPretask(ctx, due.ID)
}

// due returns the pretask whose turn it is, or nil.
func (q queue) due(session *Session) *Pretask {
	if i := slices.IndexFunc(q, func(p *Pretask) bool { return p.RunsNext || session.goesOn() }); i >= 0 {
		return q[i]
	}
	return nil
}

// goesOn reports whether the session's queue runs by itself. That of a session which never ran waits for its first turn.
func (s *Session) goesOn() bool {
	return s.AutoExecute && s.HoldReason == "" && (s.CurrentExecutionID != "" || s.InTerminal)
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
