package diffs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/follow"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// undoResult is what "undo" prints. Scripts depend on its JSON.
type undoResult struct {
	// Target is the prompt to undo, as it was before the undo.
	Target    *lookup.Prompt    `json:"target"`
	Execution *client.Execution `json:"execution"`
	// Number is the undo's own prompt number, and Diff is what the undo changed. They are null unless it completed.
	Number    *int         `json:"number"`
	Diff      *lookup.Diff `json:"diff"`
	Conflicts []string     `json:"conflicts"`
	// Earlier are the undos that completed before this one: those of the prompt's fixes, newest fix first.
	Earlier []*undoResult `json:"earlier"`
}

// NewUndo returns the "errand undo" command.
func NewUndo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [SESSION] [NUMBER]",
		Short: "Take back one prompt's changes, and keep the later ones",
		Long: `Has the session's runner take back what the prompt with NUMBER changed, waits, and shows what changed back.
Without NUMBER it takes the latest prompt that changed something, and is neither an undo nor undone.
If a later change is in the way, it changes nothing, names the files and the prompt or edit, and exits with 1.
On a terminal it first shows the files and asks, since they may include what you edited while the agent was writing.
With --yes or without a terminal it goes ahead, and then lists the files and warns of that on standard error.
A prompt's fixes are undone with it, newest first. With a fix's NUMBER, only that fix is.
An undo is a prompt with a number of its own: undo that to have the changes again.`,
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask first")
	return lookup.WithSession(cmd, 0, 1, func(ctx context.Context, s *lookup.Selection, args []string) error {
		target, err := undoTarget(s, args)
		if err != nil {
			return err
		}
		targets := withFixes(s, target)
		asks := !*yes && term.IsTerminal(cmd.InOrStdin()) && term.IsTerminal(cmd.ErrOrStderr())
		if asks {
			if err := confirmUndo(ctx, s, targets); err != nil {
				return err
			}
		}
		var done []*undoResult
		for _, target := range targets {
			result, err := undo(ctx, s, target)
			if err == nil && result.Execution.Status != client.TaskStatusCompleted {
				result.Earlier = append(result.Earlier, done...)
				err = cmp.Or(cmdutil.Show(s.Cmd, result, func(*term.Printer) {}), result.failure(s))
			}
			if err != nil {
				warnPartlyUndone(s, done)
				return err
			}
			done = append(done, result)
		}
		if !asks {
			defer warnUnconfirmed(s, done)
		}
		last := done[len(done)-1]
		last.Earlier = done[:len(done)-1]
		return cmdutil.Show(s.Cmd, last, func(p *term.Printer) {
			if printUndone(p, done, s.Hint); slices.ContainsFunc(done, (*undoResult).changedFiles) {
				view.UndoAfterLanding(p, s.Session, s.Hint)
			}
		})
	})
}

// withFixes returns what must be undone to take a prompt back: its fixes that still have changes, newest first, and then
// the prompt.
func withFixes(s *lookup.Selection, target *lookup.Prompt) (targets []*lookup.Prompt) {
	undone := s.UndoneBy()
	for _, later := range slices.Backward(s.WorkOf(target).FollowUps) {
		if later.Undoes == nil && later.ChangedFiles() && undone[later.Number] == 0 {
			targets = append(targets, &later)
		}
	}
	return append(targets, target)
}

// undo has the runner take back one prompt's own changes, and waits for the result.
func undo(ctx context.Context, s *lookup.Selection, target *lookup.Prompt) (*undoResult, error) {
	reply, err := client.RevertSubtask(ctx, s.API, *target.SubtaskID, client.NewKey())
	if err != nil {
		return nil, err
	}
	turn, err := waitForEnd(ctx, s, reply.RevertSubtask.Execution.Id)
	if err != nil && ctx.Err() != nil {
		term.Stderr(s.Cmd).Linef("\nThe undo of prompt %d goes on. To stop it: %s", target.Number, s.Hint("task stop"))
		return nil, cmdutil.ErrReported
	} else if err != nil {
		return nil, err
	}
	result := &undoResult{Target: target, Execution: &turn.Execution, Conflicts: conflictsOf(turn.Error), Earlier: []*undoResult{}}
	if turn.Status != client.TaskStatusCompleted {
		return result, nil
	}
	for _, own := range turn.Subtasks.Nodes {
		result.Number = new(lookup.PromptNumber(own.Index))
		if result.Diff, err = lookup.ReadDiff(ctx, s.API, own.Id, nil, false); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func undoTarget(s *lookup.Selection, args []string) (*lookup.Prompt, error) {
	if len(args) == 0 {
		if last := s.LastToUndo(); last != nil {
			if last.Continues != nil && s.UndoneBy()[*last.Continues] == 0 {
				return &s.Prompts[*last.Continues-1], nil
			}
			return last, nil
		}
		return nil, errors.New(`no prompt of this session has changes left to undo; "errand queue" shows them`)
	}
	target, err := s.FindPast(args[0])
	if err != nil {
		return nil, err
	}
	if undone := s.UndoneBy(); undone[target.Number] != 0 {
		redo := []string{s.Hint("undo", strconv.Itoa(undone[target.Number]))}
		for _, later := range s.WorkOf(target).FollowUps {
			if by := undone[later.Number]; by != 0 && later.Undoes == nil {
				redo = append(redo, s.Hint("undo", strconv.Itoa(by)))
			}
		}
		return nil, fmt.Errorf("prompt %d is undone already; to have its changes again: %s", target.Number, strings.Join(redo, " && "))
	}
	if target.Stat != nil && target.IsDiffFinal && !target.ChangedFiles() {
		return nil, fmt.Errorf("prompt %d changed nothing, so there is nothing to undo", target.Number)
	}
	return target, nil
}

// confirmUndo shows what an undo would take back, and fails unless the person agrees.
func confirmUndo(ctx context.Context, s *lookup.Selection, targets []*lookup.Prompt) error {
	p := term.Stderr(s.Cmd)
	var diffCommands []string
	for _, target := range slices.Backward(targets) {
		changes, err := lookup.ReadDiff(ctx, s.API, *target.SubtaskID, nil, false)
		if err != nil {
			return err
		}
		if changes == nil { // The server refuses the undo and says why.
			continue
		}
		p.Linef("Prompt %d: %s", target.Number, target.Label())
		view.FileStats(p, changes)
		for _, o := range changes.Omitted {
			p.Linef("  %s %s (%s)", p.Faint("left out"), term.ShowControls(o.Path), o.Reason)
		}
		diffCommands = append(diffCommands, s.Hint("diff", strconv.Itoa(target.Number)))
	}
	if len(diffCommands) == 0 {
		return nil
	}
	p.Linef("An edit of yours is among these if you made it while the agent was writing. To see them: %s", strings.Join(diffCommands, "; "))
	if p.Confirm(ctx, s.Cmd.InOrStdin(), "Undo these changes?") {
		return nil
	}
	return errors.New("nothing was undone")
}

// waitForEnd waits for an execution to finish, following its retries, and returns the last attempt. It prints the
// reason for any delay.
func waitForEnd(ctx context.Context, s *lookup.Selection, executionID string) (turn *client.Turn, err error) {
	api, waits := s.API.WithRetry(client.Forever, nil), view.WaitReporter{View: view.NewExecution(term.Stderr(s.Cmd))}
	err = follow.Until(ctx, api, []string{"ExecutionFinished"}, view.ExplainAfter, func() (done bool, err error) {
		for {
			if turn, err = lookup.GetTurn(ctx, api, executionID); err != nil {
				return false, err
			}
			if turn.Retry == nil {
				waits.Observe(view.WaitFor(&turn.Execution, s.Hint))
				return turn.Status.Finished(), nil
			}
			waits.View.FailedAttempt(turn)
			executionID = turn.Retry.Id
		}
	})
	return turn, err
}

func conflictsOf(failure *client.ExecutionError) []string {
	details := struct{ Files []string }{Files: []string{}}
	if failure != nil && failure.Code == "REVERT_CONFLICT" && failure.Details != nil {
		_ = json.Unmarshal(*failure.Details, &details) // If this fails, the error message still names the files.
	}
	return details.Files
}

func (r *undoResult) changedFiles() bool { return r.Diff != nil && len(r.Diff.Files) > 0 }

// redoCommand returns the command line that restores what these undos took back, or "" if they changed nothing.
func redoCommand(done []*undoResult, hint cmdutil.Hinter) string {
	var commands []string
	for _, r := range slices.Backward(done) {
		if r.changedFiles() {
			commands = append(commands, hint("undo", strconv.Itoa(*r.Number)))
		}
	}
	return strings.Join(commands, " && ")
}

func printUndone(p *term.Printer, done []*undoResult, hint cmdutil.Hinter) {
	for _, r := range done {
		p.Linef("%s %s", view.StatusMark(p, client.TaskStatusCompleted), view.DescribeAction("Undid", r.Target))
		if r.changedFiles() {
			view.FileStats(p, r.Diff)
		} else if r.Diff != nil {
			p.Linef("  Nothing changed: its changes are not in the folder now. If they are on another branch, switch to that and undo again.")
		}
	}
	if redo := redoCommand(done, hint); redo != "" {
		p.Linef("\n%s %s", p.Faint("To have them again:"), redo)
	}
}

// warnPartlyUndone says which fixes were already undone when a later step failed, and how to restore them.
func warnPartlyUndone(s *lookup.Selection, done []*undoResult) {
	if len(done) > 0 {
		p := term.Stderr(s.Cmd)
		p.Linef("%s only part of the prompt's work has been undone:", p.Paint("Warning:", color.FgYellow))
		printUndone(p, done, s.Hint)
	}
}

// warnUnconfirmed tells someone who was not asked first what the undos took back, and how to restore it. It writes to
// standard error, which still reaches a person when a script captures or discards the output.
func warnUnconfirmed(s *lookup.Selection, done []*undoResult) {
	redo := redoCommand(done, s.Hint)
	if redo == "" {
		return
	}
	p := term.Stderr(s.Cmd)
	p.Linef("%s any edit that you made to these files while the agent was writing was undone too.", p.Paint("Warning:", color.FgYellow))
	if cmdutil.WantsJSON(s.Cmd) || !term.IsTerminal(s.Cmd.OutOrStdout()) { // Otherwise the files and the command are just above.
		for _, r := range done {
			if r.changedFiles() {
				view.FileStats(p, r.Diff)
			}
		}
		p.Linef("To bring them back: %s", redo)
	}
}

func (r *undoResult) failure(s *lookup.Selection) error {
	switch e := r.Execution; {
	case e.Error == nil:
		return fmt.Errorf("the undo of prompt %d was %s", r.Target.Number, term.EnumText(e.Status))
	case len(r.Conflicts) == 0:
		return fmt.Errorf("cannot undo prompt %d: %s", r.Target.Number, e.Error.Message)
	}
	p := term.Stderr(s.Cmd)
	p.Linef("errand: cannot undo prompt %d: %s", r.Target.Number, r.Execution.Error.Message)
	for _, path := range r.Conflicts {
		p.Linef("  %s %s", p.Paint("conflict", color.FgRed), term.ShowControls(path))
	}
	p.Linef("To see what each prompt changed there: %s", s.Hint("diff", "--each", term.ShellQuote("./"+r.Conflicts[0])))
	return cmdutil.ErrReported
}
