package engine

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"
)

// resultGrace is how long after an outage a timeout that fell into it waits for a result which could not be sent.
const resultGrace = 10 * time.Second

// updateClock runs the execution's timeout clock while an agent works on it, and stops it otherwise.
func (e *Execution) updateClock(now time.Time) {
	working := e.Claimed() && (e.Status == InProgress || e.Status == PendingAction && e.CannotHalt)
	switch {
	case working && e.WorkingSince == nil:
		e.WorkingSince = &now
	case !working && e.WorkingSince != nil:
		e.WorkedMicros, e.WorkingSince = e.TimeWorked(now).Microseconds(), nil
	}
}

// TimeWorked returns how long an agent has worked on the execution.
func (e *Execution) TimeWorked(now time.Time) time.Duration {
	worked := time.Duration(e.WorkedMicros) * time.Microsecond
	if e.WorkingSince != nil {
		worked += max(0, now.Sub(*e.WorkingSince)) // another server's clock may be ahead
	}
	return worked
}

// deadline is when the execution times out if it keeps working, or zero while its clock is stopped.
func (e *Execution) deadline() time.Time {
	if e.WorkingSince == nil {
		return time.Time{}
	}
	return e.WorkingSince.Add(time.Duration(e.TimeoutSeconds)*time.Second - e.TimeWorked(*e.WorkingSince))
}

// CheckTimeout ends an unfinished execution that has used up its time.
func (c *Change) CheckTimeout(e *Execution) error {
	deadline := e.deadline()
	if !c.isDue(deadline) {
		c.resetTimer(TimeoutJob, e.ID, time.Time{}, deadline) // an outage may have moved the deadline without its job
		return nil
	}
	if outageEnd := c.outageEnd(); deadline.Before(outageEnd) && !c.isDue(outageEnd.Add(resultGrace)) {
		c.setJob(TimeoutJob, e.ID, outageEnd.Add(resultGrace))
		return nil
	}
	return c.finish(e, TimedOut, &Failure{
		Code:    "TIMEOUT",
		Message: fmt.Sprintf("the agent did not finish within %s of work; raise the task's timeout", spellDuration(e.TimeoutSeconds)),
	})
}

// outageEnd returns the end of the API's last outage, or now during one.
func (c *Change) outageEnd() time.Time { return cmp.Or(read(c, OutageEnd, struct{}{}), c.Now) }

// spellDuration writes a number of seconds in the largest unit that divides it, as "90 minutes".
func spellDuration(seconds int) string {
	for _, unit := range []struct {
		name    string
		seconds int
	}{{"day", 86400}, {"hour", 3600}, {"minute", 60}} {
		if seconds%unit.seconds == 0 {
			return english.Plural(seconds/unit.seconds, unit.name, "")
		}
	}
	return english.Plural(seconds, "second", "")
}
