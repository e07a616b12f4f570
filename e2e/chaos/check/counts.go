package check

import (
	"strings"

	"github.com/errand/errand/e2e/chaos/history"
)

// Counts says how much work one or more runs did, and how often they hit the difficult cases.
type Counts struct {
	Executions, Writes, Events int
	// Repeated writes took more than one try, and Unknown ones were never acknowledged or cleanly refused.
	Repeated, Unknown int
	// Delivered counts each event once for every subscriber that saw it. Resumptions counts the subscribers'
	// reconnections.
	Delivered, Resumptions int
	Answers, Slots, Files  int
	// Lapsed executions lost their lease or their runner. CarriedOver ones completed with an earlier attempt's run.
	Lapsed, CarriedOver int
	// InRepository counts the executions of the evening, which Executions includes. The rest is about those.
	InRepository, Landings, LandingsRepeated, PullRequests, Fixes, Dependents, Children, Deliveries, Edits, Retries int
	Faults                                                                                                          map[string]int
}

// Count returns the totals of the given histories.
func Count(histories ...*history.History) Counts {
	t := Counts{Faults: map[string]int{}}
	for _, h := range histories {
		t.addWork(h)
		t.addEvening(&h.Evening)
		t.Writes += len(h.Writes)
		t.Events += len(h.Final.Log)
		for _, w := range h.Writes {
			t.Repeated += one(w.Tries > 1)
			t.Unknown += one(w.Outcome == history.Unknown)
			t.Files += one(w.Digest != "" && w.Outcome == history.Acknowledged)
		}
		for _, s := range h.Subscribers {
			t.Delivered += len(s.Events)
			t.Resumptions += max(s.Connections-1, 0)
		}
		for _, f := range h.Faults {
			t.Faults[f.Kind]++
		}
	}
	return t
}

func (t *Counts) addWork(h *history.History) {
	begun := map[string]bool{}
	for _, entry := range h.Ledger {
		begun[entry.Execution] = true
		t.Answers += one(entry.Act == history.Got)
	}
	for _, task := range h.Final.Tasks {
		for _, e := range task.Executions {
			t.Executions++
			t.Slots += one(e.Trigger == "SCHEDULE")
			t.Lapsed += one(lapsed(e))
			t.CarriedOver += one(e.Status == history.Completed && !begun[e.ID])
		}
	}
}

func (t *Counts) addEvening(h *history.Evening) {
	t.PullRequests += len(h.Repositories.PullRequests)
	t.Deliveries += len(h.Deliveries)
	t.Retries += h.Retries
	for _, content := range h.Person.Files {
		t.Edits += strings.Count(content, "\n")
	}
	for _, task := range h.Tasks {
		t.Children += one(task.Parent.ID != "")
		t.Dependents += one(len(task.Executions) > 0 && strings.Contains(task.Executions[0].Prompt, "@"+history.Need))
		t.Executions += len(task.Executions)
		t.InRepository += len(task.Executions)
		for _, e := range task.Executions {
			t.Landings += one(e.Landing.Mode != "" && e.Status == history.Completed)
			t.LandingsRepeated += one(e.Landing.Mode != "" && e.Status == history.Failed)
			t.Fixes += one(e.Trigger == "FIX" && e.RetryOf.ID == "")
		}
	}
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
