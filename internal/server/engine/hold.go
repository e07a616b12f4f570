package engine

import "slices"

// HoldReason is why a queue does not advance.
type HoldReason string

// The reasons. The first three are named after the status that an execution ended with.
const (
	HeldByFailure                 = HoldReason(Failed)
	HeldByStop                    = HoldReason(Stopped)
	HeldByTimeout                 = HoldReason(TimedOut)
	HeldByPause        HoldReason = "PAUSED"
	HeldByBudget       HoldReason = "BUDGET"
	HeldByBusyTask     HoldReason = "TASK_BUSY"
	HeldByInterruption HoldReason = "INTERRUPTED"
	HeldByChecks       HoldReason = "CHECKS"
	HeldByRepository   HoldReason = "REPOSITORY"
)

// isUnfinishedPrompt reports whether the reason is a prompt that did not complete.
func (r HoldReason) isUnfinishedPrompt() bool {
	return r == HeldByFailure || r == HeldByTimeout || r == HeldByStop || r == HeldByInterruption || r == HeldByChecks
}

// NeedsPerson reports whether the queue stopped without a person's asking for that, and will not resume without one.
func (r HoldReason) NeedsPerson() bool {
	return r != "" && r != HeldByStop && r != HeldByPause && r != HeldByBusyTask
}

// settleQueue brings a session's queue and its hold up to date after an execution has ended with no retry.
func (c *Change) settleQueue(s *Session, ended *Execution, wasPaused bool) {
	resendInstructionsIfUnseen(s, ended)
	c.settlePrompt(s, ended)
	c.settleFollowing(s, ended)
	halt := c.haltAtEnd(ended, wasPaused)
	before := s.HoldReason
	s.HoldReason = holdAfter(before, ended, halt, c.queue(s))
	c.queueUnreadMessages(s, ended, ended.Status == Completed && halt == "")
	if ended.PretaskID != "" {
		c.announceIfEmpty(s)
	}
	if s.HoldReason != before && s.HoldReason.NeedsPerson() && slices.ContainsFunc(c.queue(s), func(p *Pretask) bool { return !p.Failed }) {
		c.emitForSession(s, QueueHeld, Facts{HoldReason: s.HoldReason})
	}
}

// haltAtEnd returns what would have halted the agent, had it not just finished.
func (c *Change) haltAtEnd(ended *Execution, wasPaused bool) HoldReason {
	switch {
	case wasPaused:
		return HeldByPause
	case ended.kind().isPrompt && c.budgetQuestion(ended) != nil:
		return HeldByBudget
	}
	return ""
}

// holdAfter returns what holds a queue once an execution has ended.
func holdAfter(before HoldReason, ended *Execution, halt HoldReason, waiting queue) HoldReason {
	switch {
	case (before == HeldByStop || before == HeldByInterruption) && len(waiting) > 0:
		return before // only a person may resume what a person stopped
	case ended.Error.isRepositoryState():
		return HeldByRepository
	case ended.failedHarmlessly(), ended.kind().isLanding && ended.Status != Stopped && halt == "":
		return before
	case ended.Error.IsFromChecks():
		return HeldByChecks
	case ended.Status != Completed:
		return HoldReason(ended.Status)
	case halt != "":
		return halt
	case ended.kind().isPrompt && ended.kind().isChecked && ended.PretaskID == "" && waiting.failed() == nil:
		return "" // a typed prompt completed
	}
	return before
}

// settlePrompt completes the pretask of an execution that has ended. A prompt that did not run
// to its end waits at the head of the queue instead, whether or not it was a pretask before.
func (c *Change) settlePrompt(s *Session, ended *Execution) {
	if ended.PretaskID == "" {
		if ended.kind().isPrompt && !ended.ranToEnd() {
			c.queueFailedPrompt(s, ended)
		}
		return
	}
	c.queue(s) // which has the pretask
	p := get(c, Pretasks, ended.PretaskID)
	facts := c.pretaskFacts(p)
	if p.UpdatedAt = c.Now; ended.isCompletedRollback() {
		p.Status, p.Failed, facts.Status, facts.Error = PretaskDone, true, Failed, c.rollbackFailure(ended)
		c.emit(ended, PretaskFailed, facts)
		return
	}
	if ended.ranToEnd() {
		p.Status = PretaskDone
		s.HasFeedbackToPush = s.HasFeedbackToPush || p.FromForge && s.PullRequest.isOpen() && s.Review != ReviewDiscarded
		c.emit(ended, PretaskCompleted, facts)
		return
	}
	p.Status, p.Failed, facts.Status, facts.Error = PretaskPending, true, ended.Status, ended.Error
	c.emit(ended, PretaskFailed, facts)
}
