package engine

import "time"

// After a backup was made, its server may have gone on working. A restored database does not know what came of that,
// so nothing that was under way or has fallen due since may run without a person.

const restoredMessage = "Errand was restored from a backup that was made before this had finished. It may have run since, and so may the prompts " +
	"behind it: look at the project's files and at the session's branch. Auto-run is off, so that you can skip those that did."

// RestoreSession stops following a session's pull request, whose feedback the old server may have dealt with.
// It reports whether there was one to stop following.
func (c *Change) RestoreSession(s *Session) (needsPerson bool) {
	if needsPerson = s.PullRequest.IsFollowed(); needsPerson {
		c.stopFollowing(s, "Errand was restored from a backup, and its newest feedback may have been dealt with")
	}
	return needsPerson
}

// Restore holds a task in a database that was restored from a backup. It reports whether a person has to look at it.
// A recurring schedule goes on with its next occurrence, and a one-off schedule whose time has passed is turned off.
func (c *Change) Restore() (needsPerson bool, err error) {
	t := c.task
	if isPast := func(at *time.Time) bool { return at != nil && !at.After(c.Now) }; t.ScheduleEnabled && (isPast(t.NextRunAt) || t.QueuedRunAt != nil) {
		needsPerson = t.Schedule.Next(c.Now).IsZero()
		c.switchSchedule(false)
		c.switchSchedule(!needsPerson)
	}
	e := c.unfinished()
	if e == nil {
		return needsPerson, nil
	}
	c.Session(e.SessionID).AutoExecute = false
	return true, c.finish(e, Failed, &Failure{Code: "RESTORED", Message: restoredMessage})
}
