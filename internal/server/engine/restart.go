package engine

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
)

// Restart runs a finished task again in a new session, which takes over the queue of the session that ran last.
// The notices tell a person what became of that queue and of the task's schedule.
func (c *Change) Restart(key string) (notices []string, err error) {
	err = c.launch(ActionRestart, key, func() error {
		scheduleNotices := c.resumeSchedule()
		added, copies := c.emptyQueue(c.Session(c.latest().SessionID))
		notices = slices.Concat(queueNotices(len(added), copies), scheduleNotices)
		e := &Execution{Trigger: TriggerRestart}
		if err := c.startSession(e); err != nil {
			return err
		}
		c.movePretasks(added, c.Session(e.SessionID))
		return nil
	})
	return notices, err
}

// resumeSchedule turns the task's schedule on if it was a stop that turned it off.
func (c *Change) resumeSchedule() (notices []string) {
	switch t := c.task; {
	case t.Schedule == nil || t.ScheduleEnabled:
		return nil
	case !t.ScheduleStopped:
		return []string{"The schedule was switched off, and stays off."}
	}
	c.switchSchedule(true)
	return []string{"The schedule, which the stop turned off, is on again."}
}

// emptyQueue deletes and counts the waiting copies of the task's own prompts, which a new session gets anyway.
// It returns the prompts that people added, for the caller to move. A session that is open in a terminal keeps its queue.
func (c *Change) emptyQueue(s *Session) (added []*Pretask, copies int) {
	if s.InTerminal || len(c.queue(s)) == 0 {
		return nil, 0
	}
	c.emitForSession(s, PretaskQueueChanged, Facts{})
	for _, p := range c.queue(s) {
		if p.FromTask {
			c.remove(p)
			copies++
		} else {
			added = append(added, p)
		}
	}
	return added, copies
}

// movePretasks puts another session's pretasks at the end of a session's queue.
func (c *Change) movePretasks(pretasks []*Pretask, to *Session) {
	if len(pretasks) == 0 {
		return
	}
	first := c.nextOrderIndex(to)
	for i, p := range pretasks {
		p.SessionID, p.OrderIndex, p.UpdatedAt = to.ID, first+i, c.Now
		p.ExecutionID, p.Failed, p.RunsNext = "", false, false
	}
	c.emitForSession(to, PretaskQueueChanged, Facts{})
}

func queueNotices(moved, copies int) (notices []string) {
	if copies > 0 {
		notices = append(notices, fmt.Sprintf("The task's own prompts start over in a new session, so %s left the old queue.", english.Plural(copies, "prompt", "")))
	}
	if moved > 0 {
		notices = append(notices, fmt.Sprintf("%s that you added or edited in the old queue moved to the end of the new one.", english.Plural(moved, "prompt", "")))
	}
	return notices
}
