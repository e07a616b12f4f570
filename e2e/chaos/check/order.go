package check

import "github.com/errand/errand/e2e/chaos/history"

// lane is a group of prompts that must reach the agent in the order in which they were sent. Typed prompts overtake
// queued ones, and typed prompts that the agent acknowledged overtake those that it did not, so there are three
// lanes.
type lane struct{ within, kind string }

// checkOrder requires that, according to the agents' ledger, no prompt began or completed after a later prompt in its
// lane had begun.
func (c *checker) checkOrder() {
	queued, typed := c.ranks()
	// mayWait has the executions that a queue hold may have delayed: the one that caused the hold, and the pretasks
	// after it.
	held, mayWait := map[string]bool{}, map[string]bool{}
	for _, t := range c.Final.Tasks {
		for _, e := range t.Executions {
			holds := e.Status == history.Stopped || e.Status == history.Failed && e.Attempt >= t.MaxAttempts
			held[e.Session.ID] = held[e.Session.ID] || holds
			mayWait[e.ID] = holds || held[e.Session.ID] && e.Pretask.ID != ""
		}
	}
	latest := map[lane]history.Entry{}
	for _, entry := range c.Ledger {
		e := c.executions[entry.Execution]
		// A stop takes time to reach an agent, which may still begin or continue its work.
		if e == nil || e.Status == history.Stopped {
			continue
		}
		l, ranks := lane{e.Session.ID, "queued"}, queued
		switch {
		case entry.Act == history.Heard:
			l, ranks = lane{e.ID, "heard"}, typed
		case entry.Act != history.Began && (entry.Act != history.Ended || e.Status != history.Completed):
			continue
		case typed[entry.Text] > 0 && mayWait[e.ID]:
			continue // a prompt that is typed into a held session goes ahead of those that it holds
		case typed[entry.Text] > 0:
			l, ranks = lane{e.Session.ID, "typed"}, typed
		}
		if rank, before := ranks[entry.Text], latest[l]; rank > 0 && rank < ranks[before.Text] {
			c.fail(OutOfOrder, "%s %s %q after it had reached %q", entry.Agent, entry.Act, entry.Text, before.Text)
		} else if rank > 0 {
			latest[l] = entry
		}
	}
}

// ranks numbers the prompts from 1. A session's prompts are sent one after another, so their order is that of the
// writes. An unacknowledged prompt may have been stored at any time, and has no rank.
func (c *checker) ranks() (queued, typed map[string]int) {
	queued, typed = map[string]int{}, map[string]int{}
	for _, w := range c.Writes {
		for _, prompt := range w.Prompts {
			queued[prompt] = len(queued) + 1
		}
		switch {
		case w.Outcome != history.Acknowledged:
		case w.Op == history.AddPretask:
			queued[w.Key] = len(queued) + 1
		case w.Op == history.SendPrompt:
			typed[w.Key] = len(typed) + 1
		}
	}
	return queued, typed
}
