package check

import "github.com/errand/errand/e2e/chaos/history"

// lane is prompts that must reach the agent in the order of their sending. A typed prompt goes ahead of the queue,
// and one that is heard goes ahead of those that were not, so each of the three is a lane of its own.
type lane struct{ within, kind string }

// checkOrder requires that, by the ledger, no prompt began or completed after a later one of its lane had begun.
func (c *checker) checkOrder() {
	queued, typed := c.ranks()
	// mayWait has the executions that a hold may have kept back: the one that caused it, and the pretasks after it.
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
		// A stop takes time to reach an agent, which may still begin, or work on.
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

// ranks numbers the prompts from 1. A session's are sent one after another, so the order of the writes is theirs.
// One that was not acknowledged may have landed at any time, and has no rank.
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
