package workdir

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/shadowgit"
)

var (
	// switchCommand matches the commands with which an agent changes branch.
	switchCommand = regexp.MustCompile(`\b(git\b[^;&|\n]*\b(checkout|switch)|gh pr checkout)\b`)
	// mergeCommand matches the commands with which an agent brings existing commits into its branch.
	mergeCommand = regexp.MustCompile(`\bgit\b[^;&|\n]*\s(pull|merge|rebase|cherry-pick)($|[^\w-])`)
)

// headTracker follows the HEAD of the project's repository for the Recorder, whose lock guards it.
type headTracker struct {
	*Config
	// These are whether the agent has run such a command since it was last known to be running none.
	agentSwitched, agentMerged atomic.Bool
	// switchedFrom is the position before a person switched branch, if one has.
	switchedFrom shadowgit.Position
}

// headMoves is how HEAD has moved since the open subtask's latest snapshot.
type headMoves struct {
	position shadowgit.Position
	switches []shadowgit.Move
	// personMerged is whether there was a pull or a merge that the agent is not known to have run.
	personMerged bool
	// excluded has the switches and any such merges, in order. What they changed is not the agent's work.
	excluded []shadowgit.Move
}

func (h *headTracker) movesSinceLatest(ctx context.Context) headMoves {
	s := *h.Open
	mergesArePersons := !h.InWorktree && !s.Idle && !h.agentMerged.Load() && !mergeCommand.MatchString(s.Prompt)
	moved, err := WithRepo(ctx, h.shadow(), func(ctx context.Context, repo *shadowgit.Repo) (m headMoves, _ error) {
		m.position = repo.Position(ctx)
		m.switches = repo.Switches(ctx, s.Position, m.position)
		if mergesArePersons {
			m.excluded = repo.OutsideMerges(ctx, s.Position, m.position, s.ReflogStart)
		}
		if m.personMerged = m.excluded != nil; !m.personMerged {
			m.excluded = m.switches
		}
		return m, ctx.Err()
	})
	if err != nil {
		return headMoves{position: s.Position}
	}
	return moved
}

// report tells people of the moves. It holds the queue if a person switched branch, so that the next prompt does not run
// on a branch that it was not meant for.
func (h *headTracker) report(moved headMoves) {
	if len(moved.switches) > 0 && !h.InWorktree && !h.isAgentsSwitch(moved) {
		h.switchedFrom = cmp.Or(h.switchedFrom, h.Open.Position)
		h.holdQueue(fmt.Sprintf("the project's folder was switched from %q to %q during this prompt; "+
			"check out the branch that the next prompts are meant for, then resume the queue", h.Open.Position.Name(), moved.position.Name()))
	}
	if moved.personMerged {
		h.Reports.Notify("A git pull or merge brought in commits during this prompt. Their changes are not in its diff, and undo keeps them.")
	}
}

// isAgentsSwitch reports whether the agent could write, and either ran a command that switches, has one in its prompt
// with the branch's name, or is on a new branch that starts at the commit which was checked out.
func (h *headTracker) isAgentsSwitch(moved headMoves) bool {
	s, now, last := h.Open, moved.position, moved.switches[len(moved.switches)-1]
	named := regexp.MustCompile(switchCommand.String() + `[^;&|\n]*[\s'"]` + regexp.QuoteMeta(now.Name()) + `($|[^\w/-])`)
	isNew := now.Branch != "" && last.From == last.To && !slices.Contains(s.Branches, now.Branch)
	return !s.Idle && (h.agentSwitched.Load() || named.MatchString(s.Prompt) || isNew)
}

// advance makes the new position the one that later moves are measured from, unless a rebase has detached HEAD for a while.
func (h *headTracker) advance(moved headMoves) {
	before, now := h.Open.Position, moved.position
	if now != before && (now.Branch != "" || len(moved.switches) > 0 || before.Branch == "") {
		h.save(func() { h.Open.Position = now })
	}
}

// recordStart fills in the repository's state for a subtask that is being opened. Its first snapshot must have been taken.
func (h *headTracker) recordStart(ctx context.Context, s *Subtask) {
	if s.Position.Commit == "" {
		s.Position, _ = WithRepo(ctx, h.shadow(), func(ctx context.Context, repo *shadowgit.Repo) (shadowgit.Position, error) {
			return repo.Position(ctx), nil
		})
	}
	if s.Position.Commit == "" {
		return
	}
	start, err := WithRepo(ctx, h.shadow(), func(ctx context.Context, repo *shadowgit.Repo) (start repositoryStart, err error) {
		start.StartCommit, start.ReflogStart, start.HadConflicts = s.Position.Commit, repo.ReflogLength(ctx), len(repo.Unmerged()) > 0
		for _, stash := range repo.Stashes(ctx) {
			start.Stashes = append(start.Stashes, stash.Commit)
		}
		if !h.InWorktree {
			start.Branches, err = repo.Branches(ctx)
		}
		return start, err
	})
	if err != nil {
		h.Log.Warn("cannot read the state of the project's repository", "reason", err)
	}
	if h.Open != nil {
		start.HadConflicts = h.Open.HadConflicts
	} else if s.Continued {
		start.HadConflicts = s.HadConflicts
	}
	s.repositoryStart = start
}

// attemptEnd is the state of the project's repository when the session's latest attempt ended, for the next to compare.
type attemptEnd struct {
	SubtaskID string             `json:"subtaskId"`
	Position  shadowgit.Position `json:"position"`
	// Announced is a branch that the person was told the folder had been switched to. The queue may continue there too.
	Announced    string `json:"announced,omitempty"`
	HadConflicts bool   `json:"hadConflicts,omitempty"`
}

func (s SessionDir) attemptEndFile() string { return filepath.Join(string(s), "position.json") }

// lastAttemptEnd is empty if no attempt has left a record.
func (s SessionDir) lastAttemptEnd() (end attemptEnd) {
	_ = statefile.Read(s.attemptEndFile(), &end)
	return end
}

// LastBranch returns the branch that the project's own folder was on when the session last worked there, or "".
func (s SessionDir) LastBranch() string { return s.lastAttemptEnd().Position.Branch }

func (h *headTracker) recordEnd(s *Subtask) {
	if h.InWorktree || h.IsUndo || s.Position.Commit == "" {
		return
	}
	end := attemptEnd{SubtaskID: s.ID, Position: s.Position, HadConflicts: s.HadConflicts}
	if h.switchedFrom.Commit != "" { // A retry must see the switch and hold the queue too.
		end.Position, end.Announced = h.switchedFrom, s.Position.Name()
	}
	if err := statefile.Write(h.Session.attemptEndFile(), end); err != nil {
		h.Log.Warn("cannot save the branch, so the next prompt will not notice a switch", "reason", err)
	}
}

// RequireSameBranch keeps a prompt that waited in the queue from running on another branch than the prompt before it.
// It fails once for each switch, so Retry confirms the new branch. A prompt that was just typed runs, with a notice.
// waitedInQueue is called only after a switch.
func (r *Recorder) RequireSameBranch(waitedInQueue func() (bool, error)) error {
	end := r.Session.lastAttemptEnd()
	if r.InWorktree || r.IsUndo || end.Position.Commit == "" || end.SubtaskID == r.PromptID { // A retry's snapshots find the switch.
		return nil
	}
	now := shadowgit.PositionOf(r.Work, r.Dir)
	switches, _ := WithRepo(r.Work, r.shadow(), func(ctx context.Context, repo *shadowgit.Repo) ([]shadowgit.Move, error) {
		return repo.Switches(ctx, end.Position, now), nil
	})
	if len(switches) == 0 || now.Name() == end.Announced {
		return nil
	}
	waited, err := waitedInQueue()
	if err != nil {
		return err
	}
	switched := fmt.Sprintf("project's folder was switched from %q to %q since the session's last prompt", end.Position.Name(), now.Name())
	if !waited {
		r.Reports.Notify("The " + switched + ".")
		return nil
	}
	end.Announced = now.Name()
	if err := statefile.Write(r.Session.attemptEndFile(), end); err != nil {
		return statefile.FolderError(err)
	}
	return &agent.Error{
		Code:    "BRANCH_CHANGED",
		Message: "the " + switched + ", so this one did not run; check out the branch that it is meant for, then retry it",
	}
}
