package follow

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// printStart prints the start of an execution that an agent has claimed, at most once. It prints no heading for a
// session's only prompt, which the task's heading covers, nor a second one for a retry.
func (f *Follower) printStart(ctx context.Context, executionID string) error {
	if f.started[executionID] {
		return nil
	}
	turn, err := lookup.GetTurn(ctx, f.api, executionID)
	switch {
	case err != nil:
		return err
	case turn.Landing != nil:
		f.printLandingHeading(turn)
	case len(turn.Subtasks.Nodes) == 0:
		return nil
	default:
		f.printHeading(turn)
	}
	// A retry has subtasks even before an agent claims it, so check StartedAt.
	if f.started[executionID] = turn.StartedAt != nil; turn.StartedAt != nil && turn.RetryOf != nil {
		f.View.Notice(view.AttemptOf(&turn.Execution, turn.Task.MaxAttempts))
	} else if turn.StartedAt != nil {
		f.View.Origin(&turn.Execution, turn.Task.MaxAttempts)
	}
	return nil
}

func (f *Follower) printHeading(turn *client.Turn) {
	own := lookup.NewPrompt(&turn.Subtasks.Nodes[0])
	if f.hasHeading[*own.SubtaskID] {
		return
	}
	f.hasHeading[*own.SubtaskID] = true
	if own.Number > 1 || len(turn.Queue.Pretasks) > 0 || turn.Queue.Subtasks.TotalCount > len(turn.Subtasks.Nodes) {
		if len(f.ended) > 0 {
			f.View.Linef("")
		}
		f.View.Banner(fmt.Sprintf("Prompt %d: %s", own.Number, own.Label()))
		f.hasSeveralPrompts = true
	}
}

// checkUpdated prints that a check has started, or its result.
func (f *Follower) checkUpdated(ctx context.Context, e *client.EventCheckUpdated) error {
	executionID := text.Of(e.ExecutionId)
	if e.CheckStatus == client.CheckStatusPending || e.CheckStatus == client.CheckStatusSkipped || f.ended[executionID] {
		return nil
	}
	turn, err := lookup.GetTurn(ctx, f.api, executionID)
	if err != nil {
		return err
	}
	checks := slices.DeleteFunc(turn.Checks, func(k client.Check) bool { return k.Name != e.CheckName })
	if len(checks) == 1 && e.CheckStatus == client.CheckStatusRunning { // It may have ended since the event.
		checks[0].Status, checks[0].DurationMillis = e.CheckStatus, nil
	}
	return f.printChecks(ctx, executionID, checks)
}

func (f *Follower) printChecks(ctx context.Context, executionID string, checks []client.Check) error {
	outputs, err := lookup.BadCheckOutputs(ctx, f.api, executionID, checks)
	if err == nil {
		f.View.Checks(executionID, checks, outputs)
	}
	return err
}

// printResult prints how an execution ended and what it changed, at most once.
func (f *Follower) printResult(ctx context.Context, executionID string) error {
	if f.ended[executionID] {
		return nil
	}
	turn, err := lookup.GetTurn(ctx, f.api, executionID)
	if err != nil {
		return err
	}
	f.ended[executionID], f.lastEnded = true, &turn.Execution
	f.View.Progress(turn.Steps)
	clear(f.View.Steps)
	f.View.BlockedHosts(f.Questions.hint, turn.BlockedHosts...)
	if err := f.printChecks(ctx, executionID, turn.Checks); err != nil {
		return err
	}
	if turn.Retry != nil {
		f.hasHeading[turn.Retry.Id] = true
		f.View.FailedAttempt(turn)
		return nil
	}
	if !f.hasSeveralPrompts && turn.Landing == nil {
		f.View.Linef("")
	}
	f.View.Result(&turn.Execution)
	for _, past := range turn.Subtasks.Nodes {
		p, name := lookup.NewPrompt(&past), ""
		if len(turn.Subtasks.Nodes) > 1 {
			name = "Prompt " + strconv.Itoa(p.Number) + ": "
		}
		if f.hasSeveralPrompts || p.ChangedFiles() {
			f.View.Linef("  %s%s", name, view.ChangeSummary(f.View.Printer, &p))
		}
	}
	return nil
}

// printSummary prints the state of a finished task's queue and suggests next steps. It fails unless all prompts
// completed, the work passed its checks or was unchecked, and no landing failed at the end.
func (f *Follower) printSummary(ctx context.Context, task *client.Task) error {
	q, err := lookup.ReadQueue(ctx, f.api, task.CurrentExecution.Session.Id)
	if err != nil {
		return err
	}
	hint := f.hint
	if len(f.View.ShownFiles) > 0 {
		f.View.Linef("  %s %s", f.View.Faint("To get its files:"), hint("task download"))
	}
	if changed := q.LastToUndo() != nil; changed && f.hasSeveralPrompts {
		f.View.Linef("\n%s %s", f.View.Faint("To read the changes:"), hint("diff", "--each"))
	} else if changed {
		f.View.Linef("  %s %s", f.View.Faint("To read the changes:"), hint("diff"))
	}
	if q.Session.Worktree || q.Session.LatestLanding != nil {
		view.LandingSteps(f.View.Printer, q, hint)
	}
	notPassed := q.NotPassed()
	isHeldFor := func(p lookup.Prompt) bool { return q.FailedNote(&p) != "" } // WhyIdle explains that one.
	view.NotPassed(f.View.Printer, q, slices.DeleteFunc(slices.Clone(notPassed), isHeldFor), hint)
	view.WhyIdle(f.View.Printer, q, hint)
	if task.Schedule != nil {
		f.View.Linef("")
		view.ScheduleState(f.View.Printer, task, hint)
	}
	if task.Status != client.TaskStatusCompleted || len(notPassed) > 0 || (len(q.Waiting()) > 0 && !q.Running()) {
		return cmdutil.ErrReported
	}
	return nil
}
