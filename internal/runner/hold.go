package runner

import (
	"errors"

	"github.com/errand/errand/internal/agent"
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
