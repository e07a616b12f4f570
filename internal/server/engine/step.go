package engine

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/record"
)

const maxSteps = 1000

var errTooManySteps = fault.Limit("steps", "an execution has at most %d steps; report the rest as messages", maxSteps)

// StepStatus is where a step stands.
type StepStatus string

// The statuses of a step.
const (
	StepPending    StepStatus = "PENDING"
	StepInProgress StepStatus = "IN_PROGRESS"
	StepCompleted  StepStatus = "COMPLETED"
	StepFailed     StepStatus = "FAILED"
)

// Step is one item of an agent's plan. Events store it, so a JSON name never changes.
type Step struct {
	record.Row
	ExecutionID      id.ID      `json:"-"`
	OrderIndex       int        `json:"orderIndex"`
	Title            string     `json:"title"`
	Status           StepStatus `json:"status"`
	TokenUsage       int64      `json:"tokenUsage"`
	ReportedDuration *int       `json:"reportedDuration,omitempty"`
	CreatedAt        time.Time  `json:"createdAt"`
	StartedAt        *time.Time `json:"startedAt,omitempty"`
	CompletedAt      *time.Time `json:"completedAt,omitempty"`
}

// Duration returns the step's seconds as reported, or else as measured, or nil.
func (s *Step) Duration() *int {
	if s.ReportedDuration != nil || s.CompletedAt == nil {
		return s.ReportedDuration
	}
	return new(max(0, int(s.CompletedAt.Sub(*s.StartedAt)/time.Second)))
}

// CurrentStep returns the last of the steps that is in progress, or nil.
func CurrentStep(steps []*Step) *Step {
	for _, step := range slices.Backward(steps) {
		if step.Status == StepInProgress {
			return step
		}
	}
	return nil
}

// StepReport is a step's new state. A nil field stays.
type StepReport struct {
	OrderIndex int
	Title      *string
	Status     *StepStatus
	TokenUsage *int64
	Duration   *int
}

// ReportSteps creates or updates steps by their index. A report that changes nothing emits nothing.
func (c *Change) ReportSteps(e *Execution, reports []StepReport) error {
	if err := fault.First(e.RequireUnfinished(), checkSteps(reports)); err != nil {
		return err
	}
	return c.applySteps(e, reports)
}

func checkSteps(reports []StepReport) error {
	if len(reports) > maxSteps {
		return errTooManySteps
	}
	for i, r := range reports {
		field := fmt.Sprintf("steps[%d].", i)
		err := fault.First(
			fault.Range(field+"orderIndex", r.OrderIndex, 0, math.MaxInt32),
			checkTokens(field+"tokenUsage", r.TokenUsage),
			fault.Range(field+"duration", *cmp.Or(r.Duration, new(int)), 0, math.MaxInt32))
		if err != nil {
			return err
		}
	}
	return nil
}

// steps returns an execution's steps in order.
func (c *Change) steps(e *Execution) []*Step {
	steps := matching(c, read(c, Steps, e.ID), func(s *Step) bool { return s.ExecutionID == e.ID })
	slices.SortFunc(steps, byOrderIndex)
	return steps
}

func byOrderIndex(a, b *Step) int { return a.OrderIndex - b.OrderIndex }

func (c *Change) applySteps(e *Execution, reports []StepReport) error {
	steps := map[int]*Step{}
	for _, step := range c.steps(e) {
		steps[step.OrderIndex] = step
	}
	changed := map[int]*Step{} // copies, for the event
	var lastTokens *int64
	for _, r := range reports {
		var before Step
		if step := steps[r.OrderIndex]; step != nil {
			before = *step
		} else {
			steps[r.OrderIndex] = c.addStep(e, r.OrderIndex)
		}
		step := steps[r.OrderIndex]
		if step.apply(r, c.Now); *step != before {
			changed[r.OrderIndex] = new(*step)
		}
		if step.TokenUsage != before.TokenUsage {
			e.StepTokens += step.TokenUsage - before.TokenUsage
			lastTokens = new(step.TokenUsage)
		}
	}
	if len(steps) > maxSteps {
		return errTooManySteps
	}
	if len(changed) > 0 {
		e.SilentSince = nil
		c.emit(e, StepUpdated, Facts{Steps: slices.SortedFunc(maps.Values(changed), byOrderIndex)})
	}
	if lastTokens == nil {
		return nil
	}
	c.emit(e, TokenUsageUpdated, Facts{TokenUsage: e.TokenUsage(), StepTokenUsage: lastTokens})
	return c.enforceLimits(e)
}

func (c *Change) addStep(e *Execution, index int) *Step {
	step := &Step{
		Row: c.newRow(id.Step, e.WorkspaceID), ExecutionID: e.ID, OrderIndex: index,
		Title: fmt.Sprintf("Step %d", index), Status: StepPending, CreatedAt: c.Now,
	}
	c.insert(step)
	return step
}

func (s *Step) apply(r StepReport, now time.Time) {
	if !text.Blank(text.Of(r.Title)) {
		s.Title = text.SanitizeLine(*r.Title)
	}
	if r.TokenUsage != nil {
		s.TokenUsage = max(s.TokenUsage, *r.TokenUsage)
	}
	if r.Duration != nil && !equalValues(r.Duration, s.ReportedDuration) {
		s.ReportedDuration = r.Duration
	}
	if r.Status == nil || *r.Status == s.Status {
		return
	}
	s.Status, s.StartedAt, s.CompletedAt = *r.Status, cmp.Or(s.StartedAt, &now), nil
	switch s.Status {
	case StepPending:
		s.StartedAt = nil
	case StepCompleted, StepFailed:
		s.CompletedAt = &now
	case StepInProgress:
	}
}

// closeSteps completes or fails the steps that are in progress, according to how their execution ends.
func (c *Change) closeSteps(e *Execution, end Status) error {
	status := StepFailed
	if end == Completed {
		status = StepCompleted
	}
	var reports []StepReport
	for _, step := range c.steps(e) {
		if step.Status == StepInProgress {
			reports = append(reports, StepReport{OrderIndex: step.OrderIndex, Status: &status})
		}
	}
	return c.applySteps(e, reports)
}
