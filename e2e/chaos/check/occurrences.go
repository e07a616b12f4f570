package check

import (
	"slices"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

// checkOccurrences requires that each occurrence of a schedule was run or skipped exactly once, and that nothing ran
// at any other time. No outage in a run lasts a minute, so no occurrence may be merged into the next as missed.
func (c *checker) checkOccurrences() {
	skipped, unscheduled := map[string][]time.Time{}, c.unscheduled()
	for _, e := range c.Final.Log {
		if occurrence, err := time.Parse(time.RFC3339, e.ScheduledFor); err == nil {
			skipped[e.TaskID] = append(skipped[e.TaskID], occurrence)
		}
	}
	for _, t := range c.Final.Tasks {
		w, passed, started := c.created[t.Title], map[int64]int{}, 0
		occurrences := skipped[t.ID]
		for _, e := range t.Executions {
			switch e.Trigger {
			case "SCHEDULE":
				if occurrences = append(occurrences, e.ScheduledFor); e.CreatedAt.Before(e.ScheduledFor) {
					c.fail(DoubledSlot, "the task %s ran %s early, at %s", t.Title, e.ScheduledFor, e.CreatedAt)
				}
			case "MANUAL":
				started++
			}
		}
		if started > 1 {
			c.fail(DoubledPrompt, "the task %s was started %d times", t.Title, started)
		}
		for _, occurrence := range occurrences {
			if passed[occurrence.Unix()]++; passed[occurrence.Unix()] > 1 {
				c.fail(DoubledSlot, "the task %s ran or skipped %s again", t.Title, occurrence)
			}
			if !occurrence.Equal(w.At) && (!w.EveryMinute || occurrence.Second() != 0 || occurrence.Before(w.Began)) {
				c.fail(DoubledSlot, "the task %s ran or skipped %s, which is not in its schedule", t.Title, occurrence)
			}
			if off := unscheduled[t.ID]; off.Outcome == history.Acknowledged && occurrence.After(off.Ended) {
				c.fail(DoubledSlot, "the task %s ran or skipped %s, after its schedule was turned off", t.Title, occurrence)
			}
		}
		if !w.At.IsZero() && (passed[w.At.Unix()] == 0 || len(skipped[t.ID]) > 0) {
			c.fail(LostSlot, "the task %s did not run at %s", t.Title, w.At)
		}
		for occurrence := w.Ended.Truncate(time.Minute).Add(time.Minute); w.EveryMinute && occurrence.Before(unscheduled[t.ID].Began); occurrence = occurrence.Add(time.Minute) {
			if passed[occurrence.Unix()] == 0 {
				c.fail(LostSlot, "the task %s neither ran nor skipped %s", t.Title, occurrence)
			}
		}
	}
}

// checkSkips requires that an occurrence was skipped only once it was due, and that the reason given was true. None
// of the load's schedules may skip an occurrence as missed.
func (c *checker) checkSkips() {
	status, unscheduled := map[string]string{}, c.unscheduled()
	for _, e := range c.Final.Log {
		if e.Type == "TaskStatusChanged" {
			status[e.TaskID] = e.Status
		}
		if e.Type != "RunSkipped" {
			continue
		}
		occurrence, _ := time.Parse(time.RFC3339, e.ScheduledFor)
		at, _ := time.Parse(time.RFC3339, e.At)
		off, isOff := unscheduled[e.TaskID]
		switch {
		case at.Before(occurrence):
			c.fail(LostSlot, "%s skipped %s early, at %s", e.TaskID, occurrence, at)
		case e.Reason == "OVERLAP" && slices.Contains([]string{"IN_PROGRESS", "PAUSED", "PENDING_ACTION"}, status[e.TaskID]):
		case e.Reason == "CANCELLED" && isOff && !at.Before(off.Began.Truncate(time.Second)):
		default:
			c.fail(LostSlot, "%s skipped %s as %s, which does not hold at %s", e.TaskID, occurrence, e.Reason, e.Cursor)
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
