package simulation

import (
	"cmp"
	"slices"

	"github.com/errand/errand/internal/server/engine"
)

// maxDrainRounds is far more than any world needs.
const maxDrainRounds = 1000

// drain has helpful people and bots finish everything, and checks that nothing is left.
func (s *simulation) drain() {
	s.isDraining = true
	for len(s.delayed) > 0 {
		s.step("late", func() { deliverDelayed(s) })
	}
	for range maxDrainRounds {
		if s.isDrained() {
			return
		}
		before := s.totals
		s.helpAll()
		if jobs := s.Jobs(); s.totals.Executions == before.Executions && len(s.claims) == 0 && len(jobs) > 0 && len(s.DueJobs()) == 0 {
			s.step("time passes", func() { s.Now = jobs[0].DueAt })
		}
	}
	for _, t := range s.topics {
		if len(t.owed) > 0 || t.unfinished != "" {
			violate("drain: %s still owes %v, with %q unfinished", cmp.Or(t.taskID, t.firstSessionID), t.owed, t.unfinished)
		}
	}
	violate("drain: the jobs %v and the calls for %v are left", s.Jobs(), s.Called())
}

func (s *simulation) isDrained() bool {
	return len(s.Jobs()) == 0 && len(s.Called()) == 0 &&
		!slices.ContainsFunc(s.topics, func(t *topic) bool { return len(t.owed) > 0 || t.unfinished != "" })
}

func (s *simulation) helpAll() {
	for _, c := range s.claims {
		if !c.isOver && len(s.Checks(c.executionID)) > 0 {
			s.step("pass the check", func() { s.reportCheck(c, engine.CheckPassed) })
		}
		if !c.isOver {
			s.step("complete", func() { complete(s, c) })
		}
	}
	s.claims = nil
	for _, t := range s.topics {
		s.helpTopic(t)
	}
	for range len(s.DueJobs()) {
		s.step("job", func() { runDueJob(s) })
	}
	for _, executionID := range s.Called() {
		s.step("answer a call", func() { s.answerFirstCall(executionID) })
	}
	for _, w := range s.workers {
		if slices.ContainsFunc(s.Unfinished(w.botID), (*engine.Execution).Claimable) {
			s.step("claim", func() { s.claimAs(w, "") })
		}
	}
}

// helpTopic does what only a person can do to move a topic on.
func (s *simulation) helpTopic(t *topic) {
	if task := s.Task(t.taskID); task != nil {
		switch {
		case task.ScheduleEnabled:
			s.step("switch the schedule", func() { switchSchedule(s, t, task) })
		case task.Status == engine.Paused:
			s.step("resume", func() { resume(s, t, task) })
		case task.Status == engine.PendingAction:
			s.step("answer", func() { answer(s, t, task) })
		case t.unfinished != "" && s.Execution(t.unfinished).AwaitsTasks() && len(s.Jobs()) == 0:
			s.step("edit the dependencies", func() { editDependencies(s, t, task) })
		}
	}
	if t.unfinished != "" || len(t.owed) == 0 {
		return
	}
	for _, session := range s.sessionsOf(t) {
		switch queue := s.Queue(session.ID); {
		case len(queue) == 0:
			continue
		case session.InTerminal:
			s.step("leave a terminal", func() { leaveTerminal(s, t, session) })
		case session.BotID == "" || s.Bot(session.BotID).ArchivedAt != nil:
			s.step("delete a pretask", func() { deletePretask(s, t, queue[0]) })
		default:
			s.step("run next", func() { runNext(s, t, session) })
		}
		return
	}
}
