package engine

import (
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

// A prompt that does not complete waits in its queue as a pretask, whether it was a task's first, a typed or a queued
// one. It runs again only when a person retries it or resumes the queue.

// failed returns the first pretask that waits because it did not complete, or nil.
func (q queue) failed() *Pretask {
	return q.at(slices.IndexFunc(q, func(p *Pretask) bool { return p.Failed && p.Status == PretaskPending }))
}

// queueFailedPrompt puts the prompt of an execution that had no pretask at the head of the queue.
func (c *Change) queueFailedPrompt(s *Session, ended *Execution) {
	prompt := c.Execution(ended.promptExecutionID())
	first := c.Execution(prompt.FirstAttemptID)
	p := c.newPretask(s, c.promptOf(prompt).ownText())
	p.ExecutionID, p.Failed, p.FromTask = ended.ID, true, first.Trigger != TriggerPrompt || first.isFirstOfTask()
	p.HasRunData = first.Trigger == TriggerDelivery || first.Condition != nil
	c.addPretasks(s, c.queue(s).at(0), p)
}

// RetryPrompt lifts a hold, and runs the prompt that did not complete again.
func (c *Change) RetryPrompt(s *Session, key string) error {
	return c.onFailedPrompt(s, "retry", key, c.retryPrompt)
}

// SkipPrompt takes the prompt that did not complete out of its queue, which then advances.
func (c *Change) SkipPrompt(s *Session, key string) error {
	return c.onFailedPrompt(s, "skip", key, c.skipPrompt)
}

func (c *Change) onFailedPrompt(s *Session, verb, key string, act func(*Session, *Pretask) error) error {
	_, err := c.once(c.sessionKey(s, verb, key), func() (id.ID, error) {
		p := c.queue(s).failed()
		if p == nil {
			return "", fault.Conflict("there is nothing to %s: no prompt of this session waits after a failure, a timeout or a stop", verb)
		}
		return s.ID, act(s, p)
	})
	return err
}

func (c *Change) retryPrompt(s *Session, p *Pretask) error {
	c.sortQueue(s, map[id.ID]int{p.ID: -1})
	return c.runNextPretask(s)
}

func (c *Change) skipPrompt(s *Session, p *Pretask) error {
	c.completeWithoutExecution(s, p)
	if s.HoldReason.isUnfinishedPrompt() && c.queue(s).failed() == nil {
		s.HoldReason = ""
	}
	return c.advanceQueue(s)
}
