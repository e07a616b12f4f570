package engine

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
)

// Restart runs a finished task again in a new session, which takes over the queue of the session that ran last.
// The notices tell a person what became of that queue and of the task's schedule.
func (c *Change) Restart(key string, arguments ...Argument) (notices []string, err error) {
	err = c.launch(ActionRestart, key, func() error {
		scheduleNotices := c.resumeSchedule()
		old := c.Session(c.latest().SessionID)
		kept, copies := c.emptyQueue(old)
		e := &Execution{Trigger: TriggerRestart}
		if err := c.startSession(e, c.argumentsForRestart(old, arguments), kept...); err != nil {
			return err
		}
		added := slices.DeleteFunc(slices.Clone(kept), func(p *Pretask) bool { return p.SessionID != old.ID })
		c.addPretasks(c.Session(e.SessionID), nil, added...)
		notices = slices.Concat(queueNotices(copies, len(kept)-len(added), len(added)), scheduleNotices)
		if old.HasDeliveries {
			notices = append(notices, "A trigger started the last run, and this one has none of its payloads. To run with one, replay its delivery.")
		}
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
// It returns the prompts that people added or edited, for the caller to move. A session that is open in a terminal keeps its queue.
func (c *Change) emptyQueue(s *Session) (added []*Pretask, copies int) {
	if s.InTerminal || len(c.queue(s)) == 0 {
		return nil, 0
	}
	c.emitForSession(s, PretaskQueueChanged, Facts{})
	for _, p := range c.queue(s) {
		switch {
		case p.FromTask:
			c.remove(p)
			copies++
		case !p.FromForge: // Feedback stays with the branch that it is about.
			added = append(added, p)
		}
	}
	return added, copies
}

// originsOf returns a name for each of a task's own prompts, which lasts while others are added, removed or edited.
func originsOf(prompts []string) []string {
	origins, seen := make([]string, len(prompts)), map[string]int{}
	for i, prompt := range prompts {
		origins[i] = fmt.Sprintf("%x-%d", sha256.Sum256([]byte(prompt)), seen[prompt])
		seen[prompt]++
	}
	return origins
}

func queueNotices(copies, edited, moved int) (notices []string) {
	if copies > 0 {
		notices = append(notices, fmt.Sprintf("The task's own prompts start over in a new session, so %s left the old queue.", english.Plural(copies, "prompt", "")))
	}
	if edited > 0 {
		notices = append(notices, fmt.Sprintf("The new session has your edited text for %s of the task, instead of the original.", english.Plural(edited, "prompt", "")))
	}
	if moved > 0 {
		notices = append(notices, fmt.Sprintf("%s that you added or edited in the old queue moved to the end of the new one.", english.Plural(moved, "prompt", "")))
	}
	return notices
}
