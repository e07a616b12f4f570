package client

import (
	"encoding/json"
	"os"
)

// Attempt is an execution's id, with the secret that authorizes reports on it.
type Attempt struct {
	ExecutionID string `json:"executionId"`
	Secret      string `json:"secret"`
}

// ReadAttempts reads the file in which a runner lists the attempts that one agent process has worked on, oldest first.
// The runner deletes the file once it no longer wants the agent's work.
func ReadAttempts(path string) (attempts []Attempt, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &attempts)
	}
	return attempts, err
}

// Over reports whether err, returned by a report on an execution, means that the execution accepts no more reports: it
// has ended, its task was deleted, or its secret is no longer valid.
func Over(err error) bool { return Is(err, Conflict, NotFound, Unauthenticated, Forbidden) }
