package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/shadowgit"
)

// codeRepositoryState is the failure of a prompt that ran to its end, and left the repository in a state on which the
// next prompt must not build. The server holds the queue for it, and does not run the prompt again.
const codeRepositoryState = "REPOSITORY_STATE"

// holdQueue has the execution fail with that code. The reason says what is wrong and what a person should do.
// The first reason stays.
func (e *execution) holdQueue(reason string) {
	e.recorder.note(func() {
		if e.Hold == "" {
			e.Hold = reason
		}
	})
}

// withHold returns the work's result, given any reason to hold the queue.
func (e *execution) withHold(result error) error {
	e.mu.Lock()
	reason := e.Hold
	e.mu.Unlock()
	switch {
	case reason == "", errors.Is(result, errResultOnRecord):
		return result
	case result == nil:
		return &agent.Error{Code: codeRepositoryState, Message: reason}
	}
	e.Message(agent.Message{Kind: agent.Text, Body: reason}) // The prompt's own failure or stop holds the queue already.
	return result
}

// recordRepositoryState saves what the checks at a subtask's end compare with. It needs the subtask's first snapshot.
func (r *recorder) recordRepositoryState(ctx context.Context, s *subtask) {
	if s.Position.Commit == "" {
		return
	}
	start, err := inShadow(ctx, r.shadows.of(r.Dir), func(ctx context.Context, repo *shadowgit.Repo) (start subtask, err error) {
		start.ReflogStart, start.HadConflicts = repo.ReflogLength(ctx), len(repo.Unmerged()) > 0
		for _, stash := range repo.Stashes(ctx) {
			start.Stashes = append(start.Stashes, stash.Commit)
		}
		if !r.Worktree {
			start.Branches, err = repo.Branches(ctx)
		}
		return start, err
	})
	if err != nil {
		r.log.Warn("cannot read the state of the project's repository", "reason", err)
	}
	s.ReflogStart, s.Stashes, s.Branches = start.ReflogStart, start.Stashes, start.Branches
	if r.Open != nil {
		s.HadConflicts = r.Open.HadConflicts
	} else if !s.Continued {
		s.HadConflicts = start.HadConflicts
	}
}

// holdForUnmerged holds the queue if the execution left unmerged paths in the project's folder, which had none before.
// A worktree is checked at its commit.
func (r *recorder) holdForUnmerged(now snapshot) {
	if r.Worktree || r.IsUndo || r.Open.HadConflicts {
		return
	}
	paths, err := inShadow(r.life.reporting, r.shadows.of(r.Dir), func(_ context.Context, repo *shadowgit.Repo) ([]string, error) {
		return repo.Unmerged(), nil
	})
	if now.err != nil || err != nil {
		paths = shadowgit.Unmerged(r.life.reporting, r.Dir)
	}
	if len(paths) > 0 {
		r.holdQueue("the prompt left unresolved conflicts in " + shadowgit.NamePaths(paths) + "; resolve them or abort the operation, then resume the queue")
	}
}

// addedConflictMarkers returns the files in which the open subtask left conflict markers, even if the agent committed them.
func (r *recorder) addedConflictMarkers(now snapshot) []string {
	s := *r.Open
	if r.IsUndo || s.First == "" || s.Position.Commit == "" || now.err != nil {
		return nil
	}
	if s.Continued {
		s.ReflogStart = 0 // An earlier attempt may have run the merge.
	}
	paths, err := inShadow(r.life.reporting, r.shadows.of(r.Dir), func(ctx context.Context, repo *shadowgit.Repo) ([]string, error) {
		return repo.AddedConflictMarkers(ctx, s.spansTo(now.ref), s.ReflogStart)
	})
	if err != nil {
		r.log.Warn("cannot look for conflict markers", "reason", err)
	}
	return paths
}

// reportNewStashes names the stash entries that the open subtask left, since their work is in no diff and no commit.
func (r *recorder) reportNewStashes() {
	s := *r.Open
	if s.First == "" || s.Position.Commit == "" {
		return
	}
	stashes, _ := inShadow(r.life.reporting, r.shadows.of(r.Dir), func(ctx context.Context, repo *shadowgit.Repo) ([]shadowgit.Stash, error) {
		return repo.Stashes(ctx), nil
	})
	for _, stash := range stashes {
		if !slices.Contains(s.Stashes, stash.Commit) && (!r.Worktree || stash.IsFrom(s.Position.Branch)) {
			r.notify([]string{fmt.Sprintf("Work was put in git's stash during this prompt, and is still there as %s (%s). "+
				"It is not in the files, so later prompts do not see it. To bring it back, run git stash apply %.12s in %s.", stash.Name, stash.Subject, stash.Commit, r.Dir)})
		}
	}
}
