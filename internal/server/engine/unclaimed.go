package engine

import "time"

const (
	// maxAbsence is how long an execution waits for a bot or a runner that is not there.
	maxAbsence = 24 * time.Hour
	// absenceReportedAfter is when the first check comes, and people are told if nobody is there.
	absenceReportedAfter = 5 * time.Minute
	// absenceCheckEvery is how often the reason for a wait is checked. Any reason other than absence restarts the count.
	absenceCheckEvery = time.Hour
)

var absenceAdvice = map[WaitReason]string{
	WaitBot:     "its bot did not claim it within 24 hours; check that the bot is running",
	WaitRunner:  "its runner was offline for 24 hours; start the runner, or release the session if that is gone for good",
	WaitProject: "no runner offered its project within 24 hours; check the task's project and the runner's --project",
}

// updateAbsence tracks since when the execution has been dispatched and unclaimed.
func (e *Execution) updateAbsence(now time.Time) {
	if !e.Claimable() || e.DispatchedAt == nil {
		e.AbsentSince = nil
	} else if e.AbsentSince == nil {
		e.AbsentSince = &now
	}
}

func (e *Execution) firstAbsenceCheck() time.Time {
	if e.AbsentSince == nil {
		return time.Time{}
	}
	if e.AbsentSince.Equal(*e.DispatchedAt) {
		return e.AbsentSince.Add(absenceReportedAfter)
	}
	return e.AbsentSince.Add(absenceCheckEvery)
}

// CheckUnclaimed ends an unfinished execution that has waited a whole day with nobody there to claim it, or else sets the next check.
// upSince is as for CheckLease.
func (c *Change) CheckUnclaimed(e *Execution, upSince time.Time) error {
	if !c.isDue(e.firstAbsenceCheck()) {
		return nil
	}
	c.need(Bots.Key(e.BotID), BotCaps.Key(e.BotID), BotRunners.Key(e.BotID), Workloads.Key(e.BotID), OutageEnd.Key(struct{}{}))
	wait := read(c, Workloads, e.BotID).WaitOf(e, read(c, Bots, e.BotID), read(c, BotRunners, e.BotID), c.cappedUntil(e.BotID), c.Now)
	if wait.Reason == WaitDailyCap { // which was reached after the dispatch
		c.reportWait(e, wait)
	}
	if !wait.nobodyThere {
		e.AbsentSince = new(c.Now)
		return nil
	}
	// After an outage, a bot gets some time to come back.
	if end := later(e.AbsentSince.Add(maxAbsence), later(c.outageEnd(), upSince).Add(absenceCheckEvery)); !c.isDue(end) {
		c.reportWait(e, wait)
		c.setJob(UnclaimedJob, e.ID, c.Now.Add(min(end.Sub(c.Now), absenceCheckEvery)))
		return nil
	}
	return c.finish(e, TimedOut, &Failure{Code: "UNCLAIMED", Message: absenceAdvice[wait.Reason]})
}
