package task

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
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
	db.Row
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

// Steps returns steps by id.
func (s *Service) Steps(ctx context.Context, ids []id.ID) (map[id.ID]*Step, error) {
	return byID[Step](ctx, s, partsOf[Step], ids)
}

// StepsOf returns each execution's steps, in order.
func (s *Service) StepsOf(ctx context.Context, executionIDs []id.ID) (map[id.ID][]*Step, error) {
	q, err := s.visible(ctx, partsOf[Step])
	if err != nil {
		return nil, err
	}
	q.Where("execution_id IN (?)", bun.List(executionIDs)).Order("order_index")
	return db.Grouped(ctx, q, func(step *Step) id.ID { return step.ExecutionID })
}

// ReportSteps creates or updates steps by their index. A report that changes nothing emits nothing.
func (s *Service) ReportSteps(ctx context.Context, executionID id.ID, reports []StepReport) (*Execution, error) {
	return s.report(ctx, executionID, func(c *change) error {
		if err := fault.First(c.open(), checkSteps(reports)); err != nil {
			return err
		}
		stored, err := c.steps(ctx)
		if err != nil {
			return err
		}
		return c.applySteps(ctx, stored, reports)
	})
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

func (c *change) steps(ctx context.Context) ([]*Step, error) {
	return db.All[Step](ctx, c.NewSelect().Model((*Step)(nil)).Where("execution_id = ?", c.run.ID).Order("order_index"))
}

func (c *change) applySteps(ctx context.Context, stored []*Step, reports []StepReport) error {
	steps, changed := make(map[int]*Step, len(stored)), map[int]*Step{}
	for _, step := range stored {
		steps[step.OrderIndex] = step
	}
	var lastTokens *int64
	for _, r := range reports {
		var before Step
		if step := steps[r.OrderIndex]; step != nil {
			before = *step
		} else {
			steps[r.OrderIndex] = c.newStep(r.OrderIndex)
		}
		step := steps[r.OrderIndex]
		if step.apply(r, c.Now); *step != before {
			changed[r.OrderIndex] = step
		}
		if step.TokenUsage != before.TokenUsage {
			c.run.StepTokens += step.TokenUsage - before.TokenUsage
			lastTokens = &step.TokenUsage
		}
	}
	if len(steps) > maxSteps {
		return errTooManySteps
	}
	if len(changed) == 0 {
		return nil
	}

	rows := slices.SortedFunc(maps.Values(changed), func(a, b *Step) int { return a.OrderIndex - b.OrderIndex })
	c.emit(StepUpdated, Facts{Steps: rows})
	if lastTokens != nil {
		c.emit(TokenUsageUpdated, Facts{TokenUsage: c.run.TokenUsage(), StepTokenUsage: lastTokens})
	}
	// Without a SET clause, bun updates every column.
	if _, err := c.NewInsert().Model(&rows).On("CONFLICT (id) DO UPDATE").Returning("NULL").Exec(db.Later(ctx)); err != nil || lastTokens == nil {
		return err
	}
	return c.enforceBudget(ctx)
}

func (c *change) newStep(index int) *Step {
	return &Step{
		Row: db.NewRow(id.Step, c.run.WorkspaceID), ExecutionID: c.run.ID, OrderIndex: index,
		Title: fmt.Sprintf("Step %d", index), Status: StepPending, CreatedAt: c.Now,
	}
}

func (s *Step) apply(r StepReport, now time.Time) {
	if !text.Blank(text.Of(r.Title)) {
		s.Title = text.SanitizeLine(*r.Title)
	}
	if r.TokenUsage != nil {
		s.TokenUsage = max(s.TokenUsage, *r.TokenUsage)
	}
	if r.Duration != nil && !samePointee(r.Duration, s.ReportedDuration) {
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

// closeSteps ends the steps that are in progress the way that their execution ends.
func (c *change) closeSteps(ctx context.Context, end Status) error {
	steps, err := c.steps(ctx)
	if err != nil {
		return err
	}
	status := StepFailed
	if end == Completed {
		status = StepCompleted
	}
	var reports []StepReport
	for _, step := range steps {
		if step.Status == StepInProgress {
			reports = append(reports, StepReport{OrderIndex: step.OrderIndex, Status: &status})
		}
	}
	return c.applySteps(ctx, steps, reports)
}
