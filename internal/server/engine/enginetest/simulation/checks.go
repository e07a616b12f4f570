package simulation

import (
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// Every simulated project has one check.

var verdicts = []engine.CheckStatus{engine.CheckPassed, engine.CheckFailed, engine.CheckError}

// work takes the next step towards completing an execution. One that is checked first gets a diff and a verdict.
func work(s *simulation, c *claim) {
	switch e := s.Execution(c.executionID); {
	case e != nil && e.IsLanding() && !e.Finished():
		workOnLanding(s, c, e)
	case c.isChecked && !c.hasDiff:
		c.hasDiff = true
		reportCheckpoint(s, c)
	case c.isChecked && !c.hasVerdict:
		c.hasVerdict = true
		passed, failed := engine.CheckPassed, engine.CheckFailed
		s.reportCheck(c, pick(s, []engine.CheckStatus{passed, passed, passed, failed, failed, failed, failed, failed, engine.CheckError}))
	default:
		complete(s, c)
	}
}

// reportAnyCheck reports any status at any time, as late and repeated reports do.
func reportAnyCheck(s *simulation, c *claim) {
	s.reportCheck(c, pick(s, append([]engine.CheckStatus{engine.CheckPending, engine.CheckRunning, engine.CheckSkipped}, verdicts...)))
}

func (s *simulation) reportCheck(c *claim, status engine.CheckStatus) {
	in := engine.ChecksReport{Checks: []*engine.CheckReport{{Name: "test", Status: status, WasFailing: s.oneIn(8)}}, ChangedNothing: s.oneIn(8)}
	s.submit(s.report(c.executionID, func(c *engine.Change, e *engine.Execution) error { return c.ReportChecks(e, in) }).then(func(id.ID) {
		if slices.Contains(verdicts, status) {
			s.verdicts[c.executionID] = status
		}
	}))
}

// observeFollowUp checks that a new execution which continues a prompt is called for, and comes only once.
func (s *simulation) observeFollowUp(t *topic, e *engine.Execution) {
	ended := s.Execution(t.lastEnded)
	switch {
	case e.Landing != nil:
		s.observeLanding(t, e)
	case e.RetryOfID != "":
		if verdict := s.verdicts[ended.ID]; verdict != "" && ended.RunnerID != "" {
			if !e.ChecksOnly {
				violate("checks: %s gives the agent a prompt whose checks have run", e.ID)
			}
			if verdict != engine.CheckError {
				s.verdicts[e.ID] = verdict
			}
		}
	case e.Trigger == engine.TriggerFix:
		s.totals.Fixes++
		if !s.isBlamed(ended.ID) || ended.FixAttempt > 0 && ended.ChangedNothing ||
			e.FixAttempt != ended.FixAttempt+1 || e.FixAttempt > s.Task(e.TaskID).FixAttempts {
			violate("fixes: %s is fix %d, after fix %d whose check was %q", e.ID, e.FixAttempt, ended.FixAttempt, s.verdicts[ended.ID])
		}
	case isRollback(e):
		s.totals.Rollbacks++
		if t.undone[e.RevertsID] {
			violate("fixes: %s undoes %s a second time", e.ID, e.RevertsID)
		}
	}
}

// observeVerdict checks an execution that has ended against the verdict that its bot reported.
func (s *simulation) observeVerdict(t *topic, e *engine.Execution) {
	verdict := s.verdicts[e.ID]
	if checks := s.Checks(e.ID); verdict != "" && (len(checks) != 1 || checks[0].Status != verdict) {
		violate("checks: %s lost the verdict %s", e.ID, verdict)
	}
	isUnproven := e.CheckedID != "" && e.FixAttempt > 0 && e.Landing == nil && verdict != engine.CheckPassed
	if e.Status == engine.Completed && (s.isBlamed(e.ID) || verdict == engine.CheckError || isUnproven) {
		violate("checks: %s is COMPLETED, though its check was %q", e.ID, verdict)
	}
	t.lastOfSession[e.SessionID] = e.ID
	if t.lastEnded = e.ID; e.Status == engine.Completed {
		t.undone[e.RevertsID] = true
	}
}

func (s *simulation) isBlamed(executionID id.ID) bool {
	return s.verdicts[executionID] == engine.CheckFailed && !s.Checks(executionID)[0].WasFailing
}

func isRollback(e *engine.Execution) bool { return e.RevertsID != "" && e.CheckedID != "" }

// promptOf returns the execution of the person's prompt that an execution works on. It is nil for an undo that a person asked for,
// and for a landing and its fixes.
func (s *simulation) promptOf(e *engine.Execution) *engine.Execution {
	switch {
	case e == nil || e.Landing != nil || e.RevertsID != "" && e.CheckedID == "":
		return nil
	case e.CheckedID != "":
		return s.Execution(e.CheckedID)
	}
	return e
}

// observeBrokenWork records whether the task may, and whether it must, count as failed if its deciding execution has completed.
func (s *simulation) observeBrokenWork(t *topic) {
	deciding := s.Execution(t.deciding)
	if t.mayFail, t.mustFail = isRollback(deciding), isRollback(deciding); s.verdicts[deciding.ID] == engine.CheckPassed {
		return
	}
	for _, p := range s.Queue(deciding.SessionID) {
		if prompt := s.promptOf(s.Execution(p.ExecutionID)); p.Failed && prompt != nil {
			t.mayFail, t.mustFail = true, t.mustFail || prompt.Result() == engine.ResultChecksFailed
		}
	}
}
