package mcp

import (
	"context"

	"github.com/errand/errand/internal/server/engine"
)

var reportStepsTool = newTool("report_steps", "Report steps", changesOnce,
	`Shows people your plan and your progress. Report the whole plan when you begin, and then each step as it starts and ends. `+
		`A step is known by its orderIndex: reporting that again updates it, and what you leave out stays as it is.`,
	(*call).reportSteps)

type reportStepsInput struct {
	onExecution
	Steps []stepInput `json:"steps" jsonschema:"The steps that are new or have changed."`
}

type stepInput struct {
	OrderIndex int                `json:"orderIndex" jsonschema:"Its place in the plan, from 0."`
	Title      *string            `json:"title,omitempty" jsonschema:"What it does, in a few words."`
	Status     *engine.StepStatus `json:"status,omitempty"`
}

// reportResult is what an agent is told after a report.
type reportResult struct {
	Status engine.Status `json:"status" jsonschema:"The execution's."`
	Next   string        `json:"next,omitempty"`
}

func (c *call) reportSteps(ctx context.Context, in reportStepsInput) (*reportResult, error) {
	ctx, run, err := c.Tasks.ActFor(ctx, in.ExecutionID)
	if err != nil {
		return nil, err
	}
	run, err = c.Tasks.ReportSteps(ctx, run.ID, mapped(in.Steps, func(s stepInput) engine.StepReport {
		return engine.StepReport{OrderIndex: s.OrderIndex, Title: s.Title, Status: s.Status}
	}))
	if err != nil {
		return nil, err
	}
	s := &reportResult{Status: run.Status, Next: haltAdvice(run)}
	unread, err := c.unreadOf(ctx, run)
	if s.Next == "" && len(unread) > 0 {
		s.Next = "A person has written to you: call get_task before you go on."
	}
	return s, err
}
