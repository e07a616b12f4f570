package simulation

import (
	"slices"
	"time"

	"github.com/errand/errand/internal/server/engine"
)

var serverActions = []action{
	{"job", 110, runDueJob},
	{"job again", 4, runJobAgain},
	{"time passes", 25, passTime},
	{"outage", 1, outage},
	{"late", 20, deliverDelayed},
	{"repeat", 14, repeat},
}

// must is for a job, which has no caller to refuse: one that fails would be tried again forever.
func must(err error) {
	if err != nil {
		violate("jobs: one failed: %v", err)
	}
}

// runDueJob runs any of the jobs that are due, so jobs run late and out of order.
func runDueJob(s *simulation) {
	if job := pick(s, s.DueJobs()); job.Kind != "" {
		s.pastJobs = append(s.pastJobs, job)
		s.runJob(job)
	}
}

func runJobAgain(s *simulation) {
	if job := pickRecent(s, s.pastJobs); job.Kind != "" {
		s.runJob(job)
	}
}

func (s *simulation) runJob(job engine.Job) {
	s.current().name += ": " + string(job.Kind)
	s.current().subject = job.Subject
	must(s.RunJob(job))
}

func passTime(s *simulation) { s.Now = s.Now.Add(time.Duration(1+s.random.IntN(40)) * time.Second) }

func outage(s *simulation) {
	if s.Now = s.Now.Add(pick(s, []time.Duration{time.Minute, 7 * time.Minute, time.Hour, 25 * time.Hour})); s.oneIn(2) {
		s.OutageEnd = s.Now // otherwise the API was up, and only the workers and the bots were not
	}
}

func deliverDelayed(s *simulation) {
	if len(s.delayed) > 0 {
		i := s.random.IntN(len(s.delayed))
		c := s.delayed[i]
		s.delayed = slices.Delete(s.delayed, i, i+1)
		s.current().name += ": " + c.name
		s.deliver(c)
	}
}

func repeat(s *simulation) {
	if c := pickRecent(s, s.repeatable); c != nil {
		s.current().name += ": " + c.name
		s.deliver(c)
	}
}

// pickRecent is pick, but mostly from the last few.
func pickRecent[T any](s *simulation, choices []T) T {
	if !s.oneIn(4) {
		choices = choices[max(0, len(choices)-8):]
	}
	return pick(s, choices)
}
