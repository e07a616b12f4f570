// Package check verifies a history against Errand's guarantee that nothing is lost or doubled. It uses no clock,
// server or database, and looks at the faults only to confirm that there were enough.
package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/e2e/chaos/history"
)

// Kind is a way in which the guarantee can be violated.
type Kind string

// The kinds. docs/faults.md says what each means.
const (
	LostWrite      Kind = "lost-write"
	DoubledWrite   Kind = "doubled-write"
	PhantomWrite   Kind = "phantom-write"
	DamagedFile    Kind = "damaged-file"
	LostPrompt     Kind = "lost-prompt"
	DoubledPrompt  Kind = "doubled-prompt"
	OutOfOrder     Kind = "out-of-order"
	WrongAnswer    Kind = "wrong-answer"
	LostSlot       Kind = "lost-slot"
	DoubledSlot    Kind = "doubled-slot"
	LostEvent      Kind = "lost-event"
	PhantomEvent   Kind = "phantom-event"
	WrongStream    Kind = "wrong-stream"
	FalsePass      Kind = "false-pass"
	LostLanding    Kind = "lost-landing"
	DoubledLanding Kind = "doubled-landing"
	EarlyStart     Kind = "early-start"
	LostWakeUp     Kind = "lost-wake-up"
	HarmedWork     Kind = "harmed-work"
	Stuck          Kind = "stuck"
	Surprise       Kind = "surprise"
	Crash          Kind = "crash"
	Vacuous        Kind = "vacuous"
)

// Violation is one violation of the guarantee.
type Violation struct {
	Kind   Kind
	Detail string
}

func (v Violation) String() string { return string(v.Kind) + ": " + v.Detail }

// Floor is the minimum that a run must have done to prove anything.
type Floor struct {
	Executions, Faults int
	// These fields have the same meaning as in Counts.
	Answers, Files, Slots, Lapsed, Resumptions int
	Landings, Fixes, Deliveries, Edits         int
	// Subscribers counts those that saw an event.
	Subscribers int
}

// Check returns every violation in a history.
func Check(h *history.History, floor Floor) []Violation {
	c := index(h)
	c.checkWrites()
	c.checkConflicts()
	c.checkPrompts()
	c.checkOrder()
	c.checkAnswers()
	c.checkOccurrences()
	c.checkSkips()
	c.checkLog()
	c.checkStatuses()
	c.checkSubscribers()
	c.checkProgress()
	c.checkEvening()
	c.checkRepositories()
	for _, surprise := range h.Surprises {
		c.fail(Surprise, "%s", surprise)
	}
	for _, crash := range h.Crashes {
		c.fail(Crash, "%s", crash)
	}
	c.checkFloor(floor)
	slices.SortStableFunc(c.violations, func(a, b Violation) int { return strings.Compare(a.String(), b.String()) })
	return c.violations
}

type checker struct {
	*history.History
	executions map[string]*history.Execution
	// owner maps each session to its task.
	owner map[string]*history.Task
	// created maps each task's title to the write that created it.
	created    map[string]history.Write
	violations []Violation
}

func index(h *history.History) *checker {
	c := &checker{History: h, executions: map[string]*history.Execution{}, owner: map[string]*history.Task{}, created: map[string]history.Write{}}
	for _, t := range h.Final.Tasks {
		for _, e := range t.Executions {
			c.executions[e.ID], c.owner[e.Session.ID] = e, t
		}
	}
	for _, w := range h.Writes {
		if w.Op == history.CreateTask {
			c.created[w.Key] = w
		}
	}
	return c
}

func (c *checker) fail(kind Kind, format string, args ...any) {
	c.violations = append(c.violations, Violation{kind, fmt.Sprintf(format, args...)})
}

// firstAttempt follows e's chain of retries back, and returns the id of the first attempt.
func (c *checker) firstAttempt(e *history.Execution) string {
	for c.executions[e.RetryOf.ID] != nil {
		e = c.executions[e.RetryOf.ID]
	}
	return e.ID
}

func finished(e *history.Execution) bool {
	return e.Status == history.Completed || e.Status == history.Failed || e.Status == history.Stopped
}

// lapsed reports whether an execution lost its lease or its runner.
func lapsed(e *history.Execution) bool {
	return e.Error.Code == "RUNNER_LOST" || e.Error.Code == "RUNNER_STOPPED"
}

// checkProgress finds work that is stuck. The load's timeouts are a day long, so an execution that timed out was
// stuck too.
func (c *checker) checkProgress() {
	for _, t := range c.Final.Tasks {
		if len(t.Executions) == 0 && !c.created[t.Title].EveryMinute {
			c.fail(Stuck, "the task %s never ran", t.Title)
		}
		if t.NextRunAt != nil || t.QueuedRunAt != nil {
			c.fail(Stuck, "the task %s still waits for a slot", t.Title)
		}
		for _, e := range t.Executions {
			if !finished(e) {
				c.fail(Stuck, "%s, which runs %q, is %s", e.ID, e.Prompt, e.Status)
			}
		}
	}
	for _, s := range c.Final.Sessions {
		if len(s.Pretasks) > 0 && !c.onlyFirstPromptWaits(s) {
			c.fail(Stuck, "the queue of %s stands at %q", s.ID, s.Pretasks[0].Content)
		}
	}
}

// onlyFirstPromptWaits reports whether a session's queue has only its first prompt, which ran out of attempts. That
// is allowed because nobody in the load retries a scheduled run.
func (c *checker) onlyFirstPromptWaits(s *history.Session) bool {
	t := c.owner[s.ID]
	return t != nil && len(s.Pretasks) == 1 && slices.ContainsFunc(t.Executions, func(e *history.Execution) bool {
		return e.Session.ID == s.ID && e.Prompt == s.Pretasks[0].Content && e.Prompt == c.created[t.Title].Prompts[0] &&
			e.Status == history.Failed && e.Attempt >= t.MaxAttempts
	})
}

func (c *checker) checkFloor(floor Floor) {
	totals, served, stayed := Count(c.History), 0, 0
	for _, s := range c.Subscribers {
		served += one(len(s.Events) > 0)
		stayed += one(len(s.Events) > 0 && s.Stays)
	}
	for _, least := range []struct {
		what      string
		got, want int
	}{
		{"executions", totals.Executions, max(floor.Executions, 1)},
		{"faults", len(c.Faults), floor.Faults},
		{"answers that reached an agent", totals.Answers, floor.Answers},
		{"uploads", totals.Files, floor.Files},
		{"slots that ran", totals.Slots, floor.Slots},
		{"executions that lost their lease or their runner", totals.Lapsed, floor.Lapsed},
		{"landings", totals.Landings, floor.Landings},
		{"fixes", totals.Fixes, floor.Fixes},
		{"deliveries to the trigger", totals.Deliveries, floor.Deliveries},
		{"edits by the person", totals.Edits, floor.Edits},
		{"resumptions", totals.Resumptions, floor.Resumptions},
		{"subscribers that saw an event", served, floor.Subscribers},
		{"subscribers that stayed connected and saw an event", stayed, 1},
		{"writes that were sent again", totals.Repeated, min(floor.Faults, 1)},
	} {
		if least.got < least.want {
			c.fail(Vacuous, "the run has %d %s, and needs %d", least.got, least.what, least.want)
		}
	}
}
