package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

// undoResult is what "undo" prints. Scripts depend on its JSON.
type undoResult struct {
	// Target is the prompt to undo, as it was before.
	Target    *prompt           `json:"target"`
	Execution *client.Execution `json:"execution"`
	// Number is the undo's own, and Diff what it changed. They are null unless it completed.
	Number    *int     `json:"number"`
	Diff      *diff    `json:"diff"`
	Conflicts []string `json:"conflicts"`
}

func newUndo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [SESSION] [NUMBER]",
		Short: "Take back one prompt's changes, and keep the later ones",
		Long: `Has the session's runner take back what the prompt with NUMBER changed, waits, and shows what changed back.
Without NUMBER it takes the latest prompt that changed something, and is neither an undo nor undone.
If a later change is in the way, it changes nothing, names the files and the prompt or edit, and exits with 1.
On a terminal it first shows the files and asks, since they may include what you edited while the agent was writing.
With --yes or without a terminal it goes ahead, and then lists the files and warns of that on standard error.
An undo is a prompt with a number of its own: undo that to have the changes again.`,
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask first")
	return inSession(cmd, 0, 1, func(ctx context.Context, s *chosen, args []string) error {
		target, err := s.toUndo(args)
		if err != nil {
			return err
		}
		asks := !*yes && isTerminal(cmd.InOrStdin()) && isTerminal(cmd.ErrOrStderr())
		if asks {
			if err := s.confirmUndo(ctx, target); err != nil {
				return err
			}
		}
		reply, err := client.RevertSubtask(ctx, s.api, *target.SubtaskID, client.NewKey())
		if err != nil {
			return err
		}
		turn, err := s.awaitEnd(ctx, reply.RevertSubtask.Execution.Id)
		if err != nil && ctx.Err() != nil {
			stderr(s.cmd).linef("\nThe undo goes on. To stop it: %s", s.hint("task stop"))
			return errShown
		} else if err != nil {
			return err
		}
		result := &undoResult{Target: target, Execution: &turn.Execution, Conflicts: conflictsOf(turn.Error)}
		if turn.Status != client.TaskStatusCompleted {
			if err := show(s.cmd, result, func(*printer) {}); err != nil {
				return err
			}
			return result.failure(s)
		}
		for _, own := range turn.Subtasks.Nodes {
			result.Number = new(numberOf(own.Index))
			if result.Diff, err = readDiff(ctx, s.api, own.Id, nil, false); err != nil {
				return err
			}
		}
		if !asks {
			defer result.warnUnconfirmed(s)
		}
		return show(s.cmd, result, func(p *printer) { result.print(p, s.hint) })
	})
}

func (s *chosen) toUndo(args []string) (*prompt, error) {
	if len(args) == 0 {
		if last := s.lastToUndo(); last != nil {
			return last, nil
		}
		return nil, errors.New(`no prompt of this session has changes left to undo; "errand queue" shows them`)
	}
	target, err := s.findPast(args[0])
	if err != nil {
		return nil, err
	}
	if by := s.undone()[target.Number]; by != 0 {
		return nil, fmt.Errorf("prompt %d is undone already; to have its changes again: %s", target.Number, s.hint("undo", strconv.Itoa(by)))
	}
	if target.Stat != nil && target.IsDiffFinal && !target.changedFiles() {
		return nil, fmt.Errorf("prompt %d changed nothing, so there is nothing to undo", target.Number)
	}
	return target, nil
}

// confirmUndo shows what an undo would take back, and fails unless the person agrees.
func (s *chosen) confirmUndo(ctx context.Context, target *prompt) error {
	changes, err := readDiff(ctx, s.api, *target.SubtaskID, nil, false)
	if err != nil || changes == nil { // With no diff, the server refuses the undo and says why.
		return err
	}
	p := stderr(s.cmd)
	p.linef("Prompt %d: %s", target.Number, target.label())
	p.fileStats(changes)
	for _, o := range changes.Omitted {
		p.linef("  %s %s (%s)", p.faint("left out"), visible(o.Path), o.Reason)
	}
	p.linef("An edit of yours is among these if you made it while the agent was writing. To see them: %s", s.hint("diff", strconv.Itoa(target.Number)))
	p.ask("Undo these changes? [y/N] ")
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.cmd.InOrStdin()).ReadString('\n')
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-typed:
		if p.entered(); answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
		p.dropPrompt()
	}
	return errors.New("nothing was undone")
}

// awaitEnd returns an execution's last attempt once that is finished, and says why if it has to wait.
func (s *chosen) awaitEnd(ctx context.Context, executionID string) (turn *client.Turn, err error) {
	api, waits := s.api.WithRetry(client.Forever, nil), waitTeller{view: newView(stderr(s.cmd))}
	err = await(ctx, api, []string{"ExecutionFinished"}, explainAfter, func() (done bool, err error) {
		for {
			if turn, err = getTurn(ctx, api, executionID); err != nil {
				return false, err
			}
			if turn.Retry == nil {
				waits.see(waitOf(&turn.Execution, s.hint))
				return turn.Status.Finished(), nil
			}
			waits.view.setback(turn)
			executionID = turn.Retry.Id
		}
	})
	return turn, err
}

func conflictsOf(failure *client.ExecutionError) []string {
	details := struct{ Files []string }{Files: []string{}}
	if failure != nil && failure.Code == "REVERT_CONFLICT" && failure.Details != nil {
		_ = json.Unmarshal(*failure.Details, &details) // Without them, the message names the files.
	}
	return details.Files
}

func (r *undoResult) print(p *printer, hint hinter) {
	p.linef("%s %s", p.mark(client.TaskStatusCompleted), did("Undid", r.Target))
	if r.Diff != nil && len(r.Diff.Files) == 0 {
		p.linef("  Nothing changed: its changes are not in the folder now. If they are on another branch, switch to that and undo again.")
	} else if r.Diff != nil {
		p.fileStats(r.Diff)
		p.linef("\n%s %s", p.faint("To have them again:"), hint("undo", strconv.Itoa(*r.Number)))
	}
}

// warnUnconfirmed tells someone who was not asked first what the undo took back, and how to restore it. It writes to
// standard error, which still reaches a person when a script captures or discards the output.
func (r *undoResult) warnUnconfirmed(s *chosen) {
	if r.Diff == nil || len(r.Diff.Files) == 0 {
		return
	}
	p := stderr(s.cmd)
	p.linef("%s any edit that you made to these files while the agent was writing was undone too.", p.paint("Warning:", color.FgYellow))
	if wantsJSON(s.cmd) || !isTerminal(s.cmd.OutOrStdout()) { // Otherwise the files and the command are just above.
		p.fileStats(r.Diff)
		p.linef("To bring them back: %s", s.hint("undo", strconv.Itoa(*r.Number)))
	}
}

func (r *undoResult) failure(s *chosen) error {
	switch e := r.Execution; {
	case e.Error == nil:
		return fmt.Errorf("the undo of prompt %d was %s", r.Target.Number, words(e.Status))
	case len(r.Conflicts) == 0:
		return fmt.Errorf("cannot undo prompt %d: %s", r.Target.Number, e.Error.Message)
	}
	p := stderr(s.cmd)
	p.linef("errand: cannot undo prompt %d: %s", r.Target.Number, r.Execution.Error.Message)
	for _, path := range r.Conflicts {
		p.linef("  %s %s", p.paint("conflict", color.FgRed), visible(path))
	}
	p.linef("To see what each prompt changed there: %s", s.hint("diff", "--each", quoted("./"+r.Conflicts[0])))
	return errShown
}
