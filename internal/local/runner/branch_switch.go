package runner

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/shadowgit"
)

// switchCommand matches the commands with which an agent changes branch.
var switchCommand = regexp.MustCompile(`\b(git\b[^;&|\n]*\b(checkout|switch)|gh pr checkout)\b`)

// mergeCommand matches the commands with which an agent brings existing commits into its branch.
var mergeCommand = regexp.MustCompile(`\bgit\b[^;&|\n]*\s(pull|merge|rebase|cherry-pick)($|[^\w-])`)

// personsMerges returns the moves of HEAD since the last snapshot if one of them is a pull or a merge that the agent is
// not known to have run. Git does not record who ran it, and undo must not take back a person's commits.
func (r *recorder) personsMerges(ctx context.Context, now shadowgit.Position) []shadowgit.Switch {
	s := *r.Open
	if r.Worktree || s.Idle || r.merging.Load() || mergeCommand.MatchString(s.Prompt) {
		return nil
	}
	moves, _ := inShadow(ctx, r.shadows.of(r.Dir), func(ctx context.Context, repo *shadowgit.Repo) ([]shadowgit.Switch, error) {
		return repo.OutsideMerges(ctx, s.Position, now, s.ReflogStart), nil
	})
	return moves
}

// forgetCommands is for a moment at which the agent is known to run no command.
func (r *recorder) forgetCommands() {
	r.switching.Store(false)
	r.merging.Store(false)
}

// sawCommand notes whether the agent runs a command that changes branch or merges.
func (r *recorder) sawCommand(command string) {
	if switchCommand.MatchString(command) {
		r.switching.Store(true)
	}
	if mergeCommand.MatchString(command) {
		r.merging.Store(true)
	}
}

// switchesSince returns what is checked out now, and the switches of branch that led there.
func (r *recorder) switchesSince(ctx context.Context, before shadowgit.Position) (shadowgit.Position, []shadowgit.Switch) {
	type found struct {
		now      shadowgit.Position
		switches []shadowgit.Switch
	}
	f, err := inShadow(ctx, r.shadows.of(r.Dir), func(ctx context.Context, repo *shadowgit.Repo) (found, error) {
		now := repo.Position(ctx)
		return found{now, repo.Switches(ctx, before, now)}, ctx.Err()
	})
	if err != nil {
		return before, nil
	}
	return f.now, f.switches
}

// holdIfSwitchedByPerson holds the queue, so that its next prompt does not run on a branch that it was not meant for.
// Git does not record who switched. It was the agent only if that could write, and then if it ran such a command, if
// its prompt has one with the branch's name, or if the branch is new and starts where the work was.
func (r *recorder) holdIfSwitchedByPerson(now shadowgit.Position, switches []shadowgit.Switch) {
	s, last := r.Open, switches[len(switches)-1]
	named := regexp.MustCompile(switchCommand.String() + `[^;&|\n]*[\s'"]` + regexp.QuoteMeta(now.Name()) + `($|[^\w/-])`)
	isNew := now.Branch != "" && last.From == last.To && !slices.Contains(s.Branches, now.Branch)
	if r.Worktree || (!s.Idle && (r.switching.Load() || named.MatchString(s.Prompt) || isNew)) {
		return
	}
	r.switchedFrom = cmp.Or(r.switchedFrom, s.Position)
	r.holdQueue(fmt.Sprintf("the project's folder was switched from %q to %q during this prompt; "+
		"check out the branch that the next prompts are meant for, then resume the queue", s.Position.Name(), now.Name()))
}

// attemptEnd is the state of the project's repository when the session's latest attempt ended, for the next to compare.
type attemptEnd struct {
	SubtaskID string             `json:"subtaskId"`
	Position  shadowgit.Position `json:"position"`
	// Announced is a branch that the person was told the folder had been switched to. The queue may go on there too.
	Announced    string `json:"announced,omitempty"`
	HadConflicts bool   `json:"hadConflicts,omitempty"`
}

func (s sessionFolder) attemptEndFile() string { return filepath.Join(string(s), "position.json") }

// lastAttemptEnd is empty if no attempt has left a record.
func (s sessionFolder) lastAttemptEnd() (end attemptEnd) {
	_ = readJSON(s.attemptEndFile(), &end)
	return end
}

func (r *recorder) savePosition(s *subtask) {
	if r.Worktree || r.IsUndo || s.Position.Commit == "" {
		return
	}
	end := attemptEnd{SubtaskID: s.ID, Position: s.Position, HadConflicts: s.HadConflicts}
	if r.switchedFrom.Commit != "" { // A retry must hold the queue too.
		end.Position, end.Announced = r.switchedFrom, s.Position.Name()
	}
	if err := writeJSON(r.session.attemptEndFile(), end); err != nil {
		r.log.Warn("cannot note the branch, so the next prompt will not notice a switch", "reason", err)
	}
}

// requireSameBranch keeps a prompt that waited in the queue from running on another branch than the prompt before it.
// It fails once for each switch, so Retry confirms the new branch. A prompt that was just typed runs, with a notice.
func (e *execution) requireSameBranch() error {
	end := e.session.lastAttemptEnd()
	if e.Worktree || e.IsUndo || end.Position.Commit == "" || end.SubtaskID == e.PromptID { // The recorder checks a retry.
		return nil
	}
	now := shadowgit.PositionOf(e.live, e.Dir)
	switches, _ := inShadow(e.live, e.shadows.of(e.Dir), func(ctx context.Context, repo *shadowgit.Repo) ([]shadowgit.Switch, error) {
		return repo.Switches(ctx, end.Position, now), nil
	})
	if len(switches) == 0 || now.Name() == end.Announced {
		return nil
	}
	var waited bool
	err := e.insist(e.live, func() error {
		reply, err := client.GetQueueWait(e.live, e.bot, e.ExecutionID)
		waited = err == nil && reply.Execution != nil && reply.Execution.Pretask != nil && reply.Execution.Pretask.CreatedAt.Before(reply.Execution.CreatedAt)
		return err
	})
	if err != nil {
		return err
	}
	switched := fmt.Sprintf("project's folder was switched from %q to %q since the session's last prompt", end.Position.Name(), now.Name())
	if !waited {
		e.notify([]string{"The " + switched + "."})
		return nil
	}
	end.Announced = now.Name()
	if err := writeJSON(e.session.attemptEndFile(), end); err != nil {
		return unusableFolder(err)
	}
	return &agent.Error{
		Code:    "BRANCH_CHANGED",
		Message: "the " + switched + ", so this one did not run; check out the branch that it is meant for, then retry it",
	}
}
