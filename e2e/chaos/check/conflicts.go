package check

import (
	"slices"

	"github.com/errand/errand/e2e/chaos/history"
)

// checkConflicts requires that each CONFLICT had a cause. It also requires that repeating a write that had already
// taken effect, and is safe to repeat, never got a CONFLICT. For those writes the cause is the end of an execution,
// which is final, so a delayed try cannot succeed after it.
func (c *checker) checkConflicts() {
	effects := c.effects()
	repeatable := []history.Op{history.SendPrompt, history.Say, history.Ask, history.Deliver, history.Finish}
	for _, w := range c.Writes {
		switch {
		case !w.Conflict:
		case !c.mayConflict(w):
			c.fail(Surprise, "%s %q got CONFLICT, and nothing stood in its way", w.Op, w.Key)
		case w.Tries > 1 && slices.Contains(repeatable, w.Op) && len(effects[name{w.Op, w.Key}]) > 0:
			c.fail(PhantomWrite, "%s %q is there, and its repeat got CONFLICT instead of the first result", w.Op, w.Key)
		}
	}
}

func (c *checker) mayConflict(w history.Write) bool {
	switch w.Op {
	case history.Answer, history.Pause:
		return true // they race with another answer, or with the agent
	case history.Restart:
		// The task was idle, unless a prompt that got no answer arrived late.
		return slices.ContainsFunc(c.Writes, func(late history.Write) bool {
			t := c.owner[late.Target]
			return late.Outcome == history.Unknown && t != nil && t.ID == w.Key
		})
	default:
		e := c.executions[w.Execution]
		return e != nil && finished(e) && !e.CompletedAt.After(w.Ended)
	}
}
