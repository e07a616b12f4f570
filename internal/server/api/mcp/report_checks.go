package mcp

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
)

var reportChecksTool = newTool("report_checks", "Report checks", changesOnce,
	`Records, by name, the checks that you ran on your work, such as its tests. Call it before finish_task: `+
		`a check that failed, could not run or has no result fails the execution. It is refused under a runner, which runs the checks itself.`,
	(*call).reportChecks)

type reportChecksInput struct {
	onExecution
	Checks         []checkInput `json:"checks"`
	ChangedNothing bool         `json:"changedNothing,omitempty" jsonschema:"Whether you changed no file."`
	ChangedTests   []string     `json:"changedTests,omitempty" jsonschema:"For a fix, the existing test files that you edited or deleted."`
}

type checkInput struct {
	Name       string             `json:"name"`
	Status     engine.CheckStatus `json:"status" jsonschema:"ERROR means that it could not run."`
	Command    string             `json:"command,omitempty"`
	Output     string             `json:"output,omitempty" jsonschema:"The end of it."`
	WasFailing bool               `json:"wasFailing,omitempty" jsonschema:"Whether it failed before your work too. Only its first report counts."`
	IsFlaky    bool               `json:"isFlaky,omitempty" jsonschema:"Whether it passed only on a second try."`
}

func (c *call) reportChecks(ctx context.Context, in reportChecksInput) (*reportResult, error) {
	ctx, run, err := c.Tasks.ActFor(ctx, in.ExecutionID)
	if err != nil {
		return nil, err
	}
	reported, err := c.Tasks.ReportChecks(ctx, engine.ChecksReport{
		ExecutionID: run.ID, ChangedNothing: in.ChangedNothing, ChangedTests: in.ChangedTests,
		Checks: mapped(in.Checks, func(k checkInput) *engine.CheckReport {
			return &engine.CheckReport{Name: k.Name, Status: k.Status, Command: k.Command, Output: k.Output, WasFailing: k.WasFailing, IsFlaky: k.IsFlaky}
		}),
	})
	if fault.Is(err, fault.CodeForbidden) && run.RunnerID != "" { // The API's message asks for a key, which an agent must not look for.
		err = fault.Forbidden("your runner runs and reports the checks itself when your turn ends, so you cannot; say what you ran in your last message")
	}
	if err != nil {
		return nil, err
	}
	return &reportResult{Status: reported.Status, Next: haltAdvice(reported)}, nil
}

// checksToReport returns the names of the checks that still lack a result. It returns none for a runner's agent.
func (c *call) checksToReport(ctx context.Context, run *engine.Execution) (names []string, err error) {
	if run.RunnerID != "" || run.Finished() {
		return nil, nil
	}
	checks, err := loadOne(ctx, run.ID, c.Tasks.ChecksOf)
	for _, k := range checks {
		if k.Status == engine.CheckPending || k.Status == engine.CheckRunning {
			names = append(names, k.Name)
		}
	}
	return names, err
}
