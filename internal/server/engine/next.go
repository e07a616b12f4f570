package engine

import "slices"

// startNext starts what runs after an execution of a session has ended: that session's own work, or else other work of its task.
// If the execution was paused, nothing may begin to work without a person.
func (c *Change) startNext(s *Session, wasPaused bool) error {
	// The queue now begins with the messages that the agent never read.
	if err := c.advanceQueue(s); err != nil || c.unfinished() != nil {
		return err
	}
	c.noteSuccessfulRun(s)
	return c.startWaitingWork(wasPaused, c.latest().Status == Stopped)
}

// startWaitingWork starts what has waited for the task to be free. The first candidate that starts anything wins.
func (c *Change) startWaitingWork(wasPaused, wasStopped bool) error {
	for _, tryToStart := range []func() error{
		// A scheduled run that came due while the task was busy.
		func() error { return c.startQueuedOccurrence(wasPaused) },
		// Deliveries that came while the task was busy. A person who has just stopped it does not want it to work on unasked.
		func() error { return c.startWaitingDeliveries(wasPaused || wasStopped) },
		// The queue of another of the task's sessions.
		func() error { return c.advanceBlockedSessions(wasPaused) },
	} {
		if err := tryToStart(); err != nil || c.unfinished() != nil {
			return err
		}
	}
	return nil
}

// advanceQueue starts what is due in a session: the wait for its children, its next pretask, or else a review or a landing.
func (c *Change) advanceQueue(s *Session) error {
	if c.isRunning(s) || s.InTerminal || s.BotID == "" {
		return nil
	}
	if c.areChildrenDue(s) {
		return c.awaitChildren(s)
	}
	due := c.queue(s).due(s)
	if due == nil {
		return c.landIfDue(s)
	}
	if c.unfinished() != nil {
		s.HoldReason = HeldByBusyTask
		return nil
	}
	c.need(PinnedBots.Key(s.BotID), PretaskContents.Key(due.ID), promptParts(s))
	if !c.isBotActive(s.BotID) {
		s.HoldReason = HeldByStop
		return nil
	}
	return c.startPretask(s, due)
}

// due returns the pretask whose turn it is, or nil.
func (q queue) due(s *Session) *Pretask {
	if i := slices.IndexFunc(q, func(p *Pretask) bool { return p.RunsNext || s.advancesAutomatically() }); i >= 0 {
		return q[i]
	}
	return nil
}

// advancesAutomatically reports whether the session's queue runs without a person. That of a session which never ran waits for a first prompt.
func (s *Session) advancesAutomatically() bool {
	return s.AutoExecute && s.HoldReason == "" && (s.CurrentExecutionID != "" || s.InTerminal)
}

// advanceBlockedSessions gives the task, which is now free, to the session that has waited longest for it. A pause holds them all instead.
func (c *Change) advanceBlockedSessions(wasPaused bool) error {
	for _, s := range trackAll(c, read(c, BlockedSessions, c.task.ID)) {
		c.announceSessions()
		if s.HoldReason = ""; wasPaused {
			s.HoldReason = HeldByPause
		}
		if err := c.advanceQueue(s); err != nil || c.unfinished() != nil {
			return err
		}
	}
	return nil
}
