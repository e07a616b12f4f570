package check

import (
	"cmp"
	"slices"

	"github.com/errand/errand/e2e/chaos/history"
)

// fact is an event's type and subject.
type fact struct{ event, about string }

// checkLog requires that the event log agrees with the final state: one event for each record that exists, and no
// event for a record that does not.
func (c *checker) checkLog() {
	balance := c.facts()
	stage := map[string]int{}
	for i, e := range c.Final.Log {
		if i > 0 && e.Cursor <= c.Final.Log[i-1].Cursor {
			c.fail(PhantomEvent, "the log has %s after %s", e.Cursor, c.Final.Log[i-1].Cursor)
		}
		if e.Cursor > c.Final.Through {
			continue
		}
		switch e.Type {
		case "TaskCreated", "MessageAdded":
			balance[fact{e.Type, e.TaskID}]--
		case "ExecutionCreated", "ExecutionClaimed", "DeliverableAdded":
			balance[fact{e.Type, e.ExecutionID}]--
		case "ExecutionFinished":
			balance[fact{e.Type, e.ExecutionID + " as " + e.Status}]--
		case "InterventionRequested", "InterventionResolved", "InterventionExpired", "PretaskCompleted":
			balance[fact{e.Type, cmp.Or(e.InterventionID, e.PretaskID)}]--
		}
		if now := slices.Index([]string{"ExecutionCreated", "ExecutionDispatched", "ExecutionClaimed", "ExecutionFinished"}, e.Type); now >= 0 {
			if now < stage[e.ExecutionID] {
				c.fail(PhantomEvent, "the %s of %s, at %s, repeats or follows a later stage", e.Type, e.ExecutionID, e.Cursor)
			}
			stage[e.ExecutionID] = now + 1
		}
	}
	for f, missing := range balance {
		if missing > 0 {
			c.fail(LostEvent, "the log lacks %d %s of %s", missing, f.event, f.about)
		} else if missing < 0 {
			c.fail(PhantomEvent, "the log has %d %s too many of %s", -missing, f.event, f.about)
		}
	}
}

// checkStatuses requires that each task's status changes form one unbroken chain that ends in its final status.
func (c *checker) checkStatuses() {
	latest := map[string]string{}
	status := func(taskID string) string { return cmp.Or(latest[taskID], "UPCOMING") }
	for _, e := range c.Final.Log {
		if e.Type != "TaskStatusChanged" || e.Cursor > c.Final.Through {
			continue
		}
		switch was := status(e.TaskID); {
		case e.Status == was:
			c.fail(PhantomEvent, "at %s, %s changes to %s, which it was already", e.Cursor, e.TaskID, was)
		case e.PreviousStatus != was:
			c.fail(LostEvent, "at %s, %s changes from %s, and the log had left it %s", e.Cursor, e.TaskID, e.PreviousStatus, was)
		}
		latest[e.TaskID] = e.Status
	}
	for _, t := range c.Final.Tasks {
		if status(t.ID) != t.Status {
			c.fail(LostEvent, "%s is %s, and the log leaves it %s", t.ID, t.Status, status(t.ID))
		}
	}
}

// facts counts the events that the final state implies.
func (c *checker) facts() map[fact]int {
	facts := map[fact]int{}
	for _, t := range c.Final.Tasks {
		facts[fact{"TaskCreated", t.ID}]++
		for _, e := range t.Executions {
			facts[fact{"ExecutionCreated", e.ID}]++
			facts[fact{"DeliverableAdded", e.ID}] += len(e.Deliverables.Nodes)
			facts[fact{"MessageAdded", t.ID}] += len(e.Messages.Nodes) // an unread one moves to the retry
			if !e.StartedAt.IsZero() {
				facts[fact{"ExecutionClaimed", e.ID}]++
			}
			if finished(e) {
				facts[fact{"ExecutionFinished", e.ID + " as " + e.Status}]++
			}
			for _, q := range e.Interventions.Nodes {
				facts[fact{"InterventionRequested", q.ID}]++
				if closed := map[string]string{history.Resolved: "InterventionResolved", "EXPIRED": "InterventionExpired"}[q.Status]; closed != "" {
					facts[fact{closed, q.ID}]++
				}
			}
		}
	}
	for _, s := range c.Final.Sessions {
		for _, p := range s.CompletedPretasks.Nodes {
			facts[fact{"PretaskCompleted", p.ID}]++
		}
	}
	return facts
}

// checkSubscribers requires that each subscriber saw exactly its part of the final log, in order, at least up to
// Through.
func (c *checker) checkSubscribers() {
	for _, s := range c.Subscribers {
		due, seen := s.Due(&c.Final), s.Events
		if s.MayRepeat {
			had := map[history.Event]bool{}
			seen = slices.DeleteFunc(slices.Clone(seen), func(e history.Event) bool {
				again := had[e]
				had[e] = true
				return again
			})
		}
		same := 0
		for same < min(len(due), len(seen)) && due[same] == seen[same] {
			same++
		}
		switch {
		case same < len(seen) && same < len(due):
			c.fail(WrongStream, "as its event %d, %s saw %+v, and the log has %+v", same, s.Name, seen[same], due[same])
		case same < len(seen):
			c.fail(WrongStream, "%s saw %+v after the end of the log", s.Name, seen[same])
		case same < len(due) && due[same].Cursor <= c.Final.Through:
			c.fail(Stuck, "%s never saw %+v", s.Name, due[same])
		}
	}
}
