package reporting

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// NewStep returns the "errand step" command.
func NewStep() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "step [TITLE]",
		Short: "Report a step of the work",
		Long: `Begins a step, and completes the one before. A TITLE names the unfinished step that has it, or else a new one.
With no TITLE, --status applies to the step in progress.`,
		Example: `  errand step --status pending "Run the tests"   # plan it
  errand step "Run the tests"                    # begin it
  make test || errand step --status failed`,
		Args: cmdutil.ArgCount(0, 1),
	}
	typed := cmd.Flags().String("status", "in-progress", "pending, in-progress, completed or failed")
	cmdutil.CompleteEnum(cmd, "status", client.AllStepStatus)
	cmdutil.ScopeVariables(cmd.Flags(), "step", "status")
	return withReporter(cmd, func(cmd *cobra.Command, r *reporter, args []string) error {
		status, err := cmdutil.ParseEnum("status", *typed, client.AllStepStatus)
		if err != nil {
			return err
		}
		if len(args) == 0 && !cmd.Flags().Changed("status") {
			return cmdutil.UsageErrorf("give the step's TITLE, or a --status for the step in progress")
		}
		if len(args) > 0 {
			args = []string{newMasker().Mask(args[0])}
		}
		var step client.Step
		err = r.do(cmd.Context(), func(api *client.Client, executionID string) (err error) {
			step, err = reportStep(cmd.Context(), api, executionID, args, status)
			return err
		})
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, step, func(*term.Printer) {})
	})
}

func reportStep(ctx context.Context, api *client.Client, executionID string, title []string, status client.StepStatus) (client.Step, error) {
	reply, err := client.ListSteps(ctx, api, executionID)
	if err != nil {
		return client.Step{}, err
	}
	var steps []client.Step
	if reply.Execution != nil {
		steps = reply.Execution.Steps
	}
	step, found := chooseStep(steps, title)
	if !found {
		// A finished execution has no step in progress either. Send an empty report, which fails with the right error in that
		// case.
		if _, err := client.ReportSteps(ctx, api, executionID, []client.StepInput{}); err != nil {
			return step, err
		}
		return step, cmdutil.UsageErrorf("no step is in progress; give a TITLE")
	}
	step.Status = status
	_, err = client.ReportSteps(ctx, api, executionID, stepChanges(steps, step))
	return step, err
}

// chooseStep returns the latest unfinished step with the title, or else a new step. With no title, it returns the step
// in progress.
func chooseStep(steps []client.Step, title []string) (step client.Step, found bool) {
	for _, step := range slices.Backward(steps) {
		running, planned := step.Status == client.StepStatusInProgress, step.Status == client.StepStatusPending
		if (len(title) == 0 && running) || (slices.Contains(title, step.Title) && (running || planned)) {
			return step, true
		}
	}
	if len(title) == 0 {
		return step, false
	}
	if step.Title = title[0]; len(steps) > 0 {
		step.OrderIndex = steps[len(steps)-1].OrderIndex + 1
	}
	return step, true
}

// stepChanges returns the updates that set step and complete any other step in progress. They identify steps by index,
// so they are idempotent.
func stepChanges(steps []client.Step, step client.Step) (changes []client.StepInput) {
	for _, other := range steps {
		if step.Status == client.StepStatusInProgress && other.Status == step.Status && other.OrderIndex != step.OrderIndex {
			changes = append(changes, client.StepInput{OrderIndex: other.OrderIndex, Status: new(client.StepStatusCompleted)})
		}
	}
	return append(changes, client.StepInput{OrderIndex: step.OrderIndex, Title: &step.Title, Status: &step.Status})
}
