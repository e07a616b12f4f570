package task

import (
	"context"

	"github.com/errand/errand/internal/account"
	"github.com/errand/errand/internal/db"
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
	c.session.HoldReason = holdAfter(c.session.HoldReason, run, paused)
	if err := c.settlePretask(ctx); err != nil {
		return err
	}
	if err := c.queueUnread(ctx, run.Status == Completed && !paused); err != nil {
		return err
	}
	if run.PretaskID != "" && run.Status == Completed {
		if err := c.announceIfEmpty(ctx); err != nil {
			return err
		}
	}
	if err := c.advance(ctx); err != nil || c.taskRuns() {
		return err
	}
	return c.advanceOthers(ctx)
}

// holdAfter returns what holds a queue once an execution has ended.
func holdAfter(before HoldReason, run *Execution, paused bool) HoldReason {
	switch {
	case before == HeldByStop:
		return before // only a person lifts what a person did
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

// queueUnread makes pretasks of the messages that the agent never got. They go ahead
// of all but earlier ones of their kind, and all of that kind then run next, or none does.
func (c *change) queueUnread(ctx context.Context, runNext bool) error {
	if !runNext {
		_, err := c.NewUpdate().Table("pretasks").Set("runs_next = false").Where("session_id = ? AND status <> ? AND runs_next", c.session.ID, Done).Exec(ctx)
		if err != nil {
			return err
		}
	}
	messages, err := db.All[Message](ctx, c.NewSelect().Model((*Message)(nil)).Where("execution_id = ?", c.run.ID).Where(unread).Order("position"))
	if len(messages) == 0 {
		return err
	}
	added := make([]*Pretask, len(messages))
	for i, m := range messages {
		added[i] = c.newPretask(m.Body)
		added[i].MessageID, added[i].RunsNext = m.ID, runNext
	}
	q, err := c.queue(ctx)
	if err != nil {
		return err
	}
	place := 0
	for place < len(q) && q[place].MessageID != "" && q[place].RunsNext == runNext {
		place++
	}
	return c.insert(ctx, q, place, added)
}

// advance starts the session's next pretask, if one is due.
func (c *change) advance(ctx context.Context) error {
	if c.sessionRuns() {
		return nil
	}
	q, err := c.queue(ctx)
	if len(q) == 0 || !c.session.goesOn() && !q[0].RunsNext {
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
	return c.runPretask(ctx, q[0].ID)
}

// goesOn reports whether the session's queue runs by itself. That of a session which never ran waits for its first turn.
func (s *Session) goesOn() bool {
	return s.AutoExecute && s.HoldReason == "" && s.CurrentExecutionID != ""
}

// advanceOthers gives the task, now free, to the session that has waited longest for it.
func (c *change) advanceOthers(ctx context.Context) error {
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
		c.session.HoldReason = ""
		if err := c.advance(ctx); err != nil || c.taskRuns() {
			return err
		}
	}
	return nil
}
