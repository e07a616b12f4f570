package runner

import (
	"context"

	"github.com/errand/errand/internal/client"
)

// sendSteps holds the steps' tokens back until the attempt has usage of its own. Before that the server would take them
// for its usage, and so count them a second time if the totals that include them go to another attempt.
func (e *execution) sendSteps(ctx context.Context, at *attempt, steps []client.StepInput) error {
	var inputs []client.StepInput
	for _, step := range steps {
		if tokens := orZero(step.TokenUsage); tokens > 0 {
			e.stepTokens[step.OrderIndex] = tokens
		}
		step.TokenUsage = nil
		inputs = append(inputs, step)
	}
	if e.metered == at {
		known, err := e.count(ctx, at.earlier)
		if err != nil {
			return err
		}
		for index, tokens := range e.stepTokens {
			inputs = withTokens(inputs, index, max(0, tokens-known.byStep[index]))
		}
	}
	if len(inputs) == 0 {
		return nil
	}
	_, err := client.ReportSteps(ctx, at.api, at.ExecutionID, inputs)
	if e.metered == at && (err == nil || refused(err)) {
		clear(e.stepTokens)
	}
	return err
}

func withTokens(steps []client.StepInput, index int, tokens int64) []client.StepInput {
	for i := range steps {
		if steps[i].OrderIndex == index {
			steps[i].TokenUsage = &tokens
			return steps
		}
	}
	return append(steps, client.StepInput{OrderIndex: index, TokenUsage: &tokens})
}
