package follow

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// Landing follows the landing that a session began after a cursor, through its fixes and further tries, and fails unless the work
// has landed. It does not wait for prompts that run afterwards. With --json, the live view goes to standard error.
func Landing(s *lookup.Selection, taskID, after string) error {
	ctx := s.Cmd.Context()
	task, err := lookup.GetTask(ctx, s.API, taskID)
	if err != nil {
		return err
	}
	f := forCommand(s.Cmd, s.API, task)
	f.endsWithLanding = true
	if _, err := f.runUntilInterrupted(s.Cmd, task, after); err != nil {
		return err
	}
	if s.Queue, err = lookup.ReadQueue(ctx, f.api, s.Session.Id); err != nil {
		return err
	}
	var outcome error
	if last := f.lastEnded; last.Landing == nil || last.Status != client.TaskStatusCompleted {
		view.LandingSteps(f.View.Printer, s.Queue, s.Hint)
		outcome = cmdutil.ErrReported
	}
	return cmp.Or(cmdutil.Show(s.Cmd, s.Session, func(*term.Printer) {}), outcome)
}

// executionFinished prints an execution's result. It returns the task if that ends a landing, and only the landing is followed.
func (f *Follower) executionFinished(ctx context.Context, executionID string) (*client.Task, error) {
	if err := f.printResult(ctx, executionID); err != nil || !f.endsWithLanding {
		return nil, err
	}
	if isLast, err := lookup.IsLastOfLanding(ctx, f.api, f.lastEnded); err != nil || !isLast {
		return nil, err
	}
	return lookup.GetTask(ctx, f.api, f.taskID)
}

// printLandingHeading prints what a landing does, once for each try.
func (f *Follower) printLandingHeading(turn *client.Turn) {
	if f.hasHeading[turn.Id] {
		return
	}
	f.hasHeading[turn.Id] = true
	if len(f.ended) > 0 {
		f.View.Linef("")
	}
	title := "Landing: "
	if turn.Continues != nil {
		title = "Landing again: "
	}
	f.View.Banner(title + view.LandingAction(turn.Landing))
}
