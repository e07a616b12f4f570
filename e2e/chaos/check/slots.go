package check

import (
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

// checkSlots requires that each slot was run or skipped once, and that nothing ran for a time that is no slot.
// No outage in a run lasts a minute, so no slot may be swallowed by the next.
func (c *checker) checkSlots() {
	skipped, unscheduled := map[string][]time.Time{}, map[string]time.Time{}
	for _, e := range c.Final.Log {
		if slot, err := time.Parse(time.RFC3339, e.ScheduledFor); err == nil {
			skipped[e.TaskID] = append(skipped[e.TaskID], slot)
		}
	}
	for _, w := range c.Writes {
		if w.Op == history.Unschedule {
			unscheduled[w.Key] = w.Began
		}
	}
	for _, t := range c.Final.Tasks {
		w, passed, started := c.created[t.Title], map[int64]int{}, 0
		slots := skipped[t.ID]
		for _, e := range t.Executions {
			switch e.Trigger {
			case "SCHEDULE":
				slots = append(slots, e.ScheduledFor)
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
		}
		if !w.At.IsZero() && (passed[w.At.Unix()] == 0 || len(skipped[t.ID]) > 0) {
			c.fail(LostSlot, "the task %s did not run at %s", t.Title, w.At)
		}
		for slot := w.Ended.Truncate(time.Minute).Add(time.Minute); w.EveryMinute && slot.Before(unscheduled[t.ID]); slot = slot.Add(time.Minute) {
			if passed[slot.Unix()] == 0 {
				c.fail(LostSlot, "the task %s neither ran nor skipped %s", t.Title, slot)
			}
		}
	}
}
