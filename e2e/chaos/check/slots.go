package check

import (
	"slices"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

// checkSlots requires that each slot was run or skipped once, and that nothing ran for a time that is no slot.
// No outage in a run lasts a minute, so no slot may be swallowed by the next.
func (c *checker) checkSlots() {
	skipped, unscheduled := map[string][]time.Time{}, c.unscheduled()
	for _, e := range c.Final.Log {
		if slot, err := time.Parse(time.RFC3339, e.ScheduledFor); err == nil {
			skipped[e.TaskID] = append(skipped[e.TaskID], slot)
		}
	}
	for _, t := range c.Final.Tasks {
		w, passed, started := c.created[t.Title], map[int64]int{}, 0
		slots := skipped[t.ID]
		for _, e := range t.Executions {
			switch e.Trigger {
			case "SCHEDULE":
				if slots = append(slots, e.ScheduledFor); e.CreatedAt.Before(e.ScheduledFor) {
					c.fail(DoubledSlot, "the task %s ran %s early, at %s", t.Title, e.ScheduledFor, e.CreatedAt)
				}
			case "MANUAL":
				started++
			}
		}
		if started > 1 {
			c.fail(DoubledPrompt, "the task %s was started %d times", t.Title, started)
		}
		for _, slot := range slots {
			if passed[slot.Unix()]++; passed[slot.Unix()] > 1 {
				c.fail(DoubledSlot, "the task %s ran or skipped %s again", t.Title, slot)
			}
			if !slot.Equal(w.At) && (!w.EveryMinute || slot.Second() != 0 || slot.Before(w.Began)) {
				c.fail(DoubledSlot, "the task %s ran or skipped %s, which is not in its schedule", t.Title, slot)
			}
			if off := unscheduled[t.ID]; off.Outcome == history.Acknowledged && slot.After(off.Ended) {
				c.fail(DoubledSlot, "the task %s ran or skipped %s, after its schedule was turned off", t.Title, slot)
			}
		}
		if !w.At.IsZero() && (passed[w.At.Unix()] == 0 || len(skipped[t.ID]) > 0) {
			c.fail(LostSlot, "the task %s did not run at %s", t.Title, w.At)
		}
		for slot := w.Ended.Truncate(time.Minute).Add(time.Minute); w.EveryMinute && slot.Before(unscheduled[t.ID].Began); slot = slot.Add(time.Minute) {
			if passed[slot.Unix()] == 0 {
				c.fail(LostSlot, "the task %s neither ran nor skipped %s", t.Title, slot)
			}
		}
	}
}

// checkSkips requires that a slot was skipped only once it had come, and for a reason that held. No schedule of the
// load's may skip a slot as missed.
func (c *checker) checkSkips() {
	status, unscheduled := map[string]string{}, c.unscheduled()
	for _, e := range c.Final.Log {
		if e.Type == "TaskStatusChanged" {
			status[e.TaskID] = e.Status
		}
		if e.Type != "RunSkipped" {
			continue
		}
		slot, _ := time.Parse(time.RFC3339, e.ScheduledFor)
		at, _ := time.Parse(time.RFC3339, e.At)
		off, isOff := unscheduled[e.TaskID]
		switch {
		case at.Before(slot):
			c.fail(LostSlot, "%s skipped %s early, at %s", e.TaskID, slot, at)
		case e.Reason == "OVERLAP" && slices.Contains([]string{"IN_PROGRESS", "PAUSED", "PENDING_ACTION"}, status[e.TaskID]):
		case e.Reason == "CANCELLED" && isOff && !at.Before(off.Began.Truncate(time.Second)):
		default:
			c.fail(LostSlot, "%s skipped %s as %s, which does not hold at %s", e.TaskID, slot, e.Reason, e.Cursor)
		}
	}
}

// unscheduled returns the write that turned each task's schedule off.
func (c *checker) unscheduled() map[string]history.Write {
	writes := map[string]history.Write{}
	for _, w := range c.Writes {
		if w.Op == history.Unschedule {
			writes[w.Key] = w
		}
	}
	return writes
}
