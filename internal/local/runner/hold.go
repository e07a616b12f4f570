package runner

import (
	"errors"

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

// conflictsInProject returns the unmerged paths of a session without a worktree. A worktree is checked at its commit.
func (e *execution) conflictsInProject() []string {
	if e.Worktree || e.Project == "" {
		return nil
	}
	return shadowgit.Unmerged(e.life.reporting, e.Project)
}

func (e *execution) holdForConflicts() {
	if paths := e.conflictsInProject(); len(paths) > 0 {
		e.holdQueue("the prompt left unresolved conflicts in " + shadowgit.NamePaths(paths) + "; resolve them or abort the operation, then resume the queue")
	}
}
