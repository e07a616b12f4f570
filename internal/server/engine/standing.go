package engine

// A change never modifies a second task, so a task tells those that wait for it through its Standing and a DependentsJob.
// It keeps a standing only once another task has asked for one, so that all other tasks pay nothing.

// Standing is what a task means to those that wait for it. It is stored, so a name never changes.
type Standing string

// The standings. Those from standingNotStarted on are obstacles: the task will not be done without a person.
const (
	standingUnknown Standing = ""
	standingPending Standing = "PENDING"
	standingDone    Standing = "DONE"
	// standingInReview is a task that is done but for the merge of its pull request.
	standingInReview Standing = "IN_REVIEW"

	standingNotStarted Standing = "NOT_STARTED"
	standingFailed              = Standing(Failed)
	standingStopped             = Standing(Stopped)
	standingTimedOut            = Standing(TimedOut)
	standingHeld       Standing = "HELD"
	standingNotLanded  Standing = "NOT_LANDED"
	standingDiscarded  Standing = "DISCARDED"
	standingDeleted    Standing = "DELETED"
)

// obstacles says what is the matter with a task.
var obstacles = map[Standing]string{
	standingNotStarted: "has not been started",
	standingFailed:     "has failed",
	standingStopped:    "was stopped",
	standingTimedOut:   "has timed out",
	standingHeld:       "has prompts left in a queue that is not running",
	standingNotLanded:  "has work that did not land",
	standingDiscarded:  "had its work discarded",
	standingDeleted:    "was deleted",
}

// KeepStanding makes the task keep its standing from now on. A DependentsJob does this first.
func (c *Change) KeepStanding() error {
	c.task.Standing = c.standing(c.task)
	return nil
}

// deriveStanding wakes the task's dependents if anything that they look at has changed.
func (c *Change) deriveStanding(before, t *Task) {
	if before.Standing == standingUnknown || t != c.task { // A repeated createTask reads a task that it has not locked.
		return
	}
	if t.Standing = c.standing(t); t.Standing != before.Standing || !t.nextOccurrence().Equal(before.nextOccurrence()) {
		c.setJob(DependentsJob, t.ID, c.Now)
	}
}

func (c *Change) standing(t *Task) Standing {
	switch t.Status {
	case Upcoming:
		if t.NextRunAt == nil && t.TriggerID == "" {
			return standingNotStarted
		}
		return standingPending
	case InProgress, Paused, PendingAction:
		return standingPending
	case Failed, Stopped, TimedOut:
		return Standing(t.Status)
	case Completed:
	}
	switch s := c.Session(c.latest().SessionID); {
	case len(c.queue(s)) > 0:
		return standingHeld
	case s.Review == ReviewDiscarded:
		return standingDiscarded
	case t.Land == "" || s.Review == "" || s.Review == ReviewLanded:
		return standingDone
	case s.PullRequest.isOpen() && !s.HasUnlandedWork:
		return standingInReview
	}
	return standingNotLanded
}

// standingFor returns the standing of a task, which is nil if it was deleted, for a session that waits for it.
func (c *Change) standingFor(s *Session, other *Task) Standing {
	switch {
	case other == nil:
		return standingDeleted
	case other.ID == c.task.ParentID:
		return c.standingOfParent(other)
	case other.Standing == standingUnknown:
		return standingUnknown
	case c.isDue(other.nextOccurrence()):
		return standingPending // Of two tasks that are scheduled for one time, the second must not rely on the first's last run.
	case other.Standing == standingInReview && s.Base == string(other.ID):
		return standingDone // The session starts from that branch, so it has the work without the merge.
	}
	return other.Standing
}
