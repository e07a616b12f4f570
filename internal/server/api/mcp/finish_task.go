package mcp

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/server/engine"
)

var finishTaskTool = newTool("finish_task", "Finish the task", changesOnce,
	`Ends your work on the execution. Call it last, after delivering any files: nothing can be added afterwards, `+
		`and a question that is still pending is closed. If you could not do what was asked, say FAILED and why.`,
	(*call).finishTask)

type finishTaskInput struct {
	onExecution
	acknowledging
	Outcome   engine.Outcome `json:"outcome,omitempty" jsonschema:"By default COMPLETED."`
	Summary   string         `json:"summary" jsonschema:"What you did or why you failed, for the person who asked. Markdown."`
	Retryable bool           `json:"retryable,omitempty" jsonschema:"With FAILED: whether another attempt may succeed, as after an outage."`
}

func (c *call) finishTask(ctx context.Context, in finishTaskInput) (*reportResult, error) {
	ctx, run, err := c.Tasks.ActFor(ctx, in.ExecutionID)
	if err != nil {
		return nil, err
	}
	if err := c.acknowledge(ctx, in.Acknowledge); err != nil {
		return nil, err
	}
	result := engine.Result{ExecutionID: run.ID, Outcome: cmp.Or(in.Outcome, engine.Outcome(engine.Completed)), Summary: in.Summary}
	if engine.Status(result.Outcome) == engine.Failed {
		result.Summary, result.Error = "", &engine.Failure{Message: in.Summary, Retryable: in.Retryable}
	}
	if run, err = c.Tasks.FinishAsAgent(ctx, result); err != nil {
		return nil, err
	}
	if run.Error.IsFromChecks() {
		next := "This execution is FAILED and not COMPLETED, because " + cut(run.Error.Message, shortText) + ". Stop working on it."
		if run.Result() == engine.ResultChecksFailed {
			next += " A fix, if one is due, comes as new work."
		}
		return &reportResult{Status: run.Status, Next: next}, nil
	}
	next := cmp.Or(haltAdvice(run), "Your runner completes this execution when your turn ends. End it now, with the summary as your last message.")
	return &reportResult{Status: run.Status, Next: next}, nil
}
