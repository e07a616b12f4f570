package client

import (
	"encoding/json"
	"os"
)

// Attempt is an execution, with the secret that opens it.
type Attempt struct {
	ExecutionID string `json:"executionId"`
	Secret      string `json:"secret"`
}

// ReadAttempts reads the file in which a runner lists the attempts that one agent has worked under, oldest first.
// The file is there only while the agent is wanted.
func ReadAttempts(path string) (attempts []Attempt, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &attempts)
	}
	return attempts, err
}

// Over reports whether a report's error means that the execution has ended, or is gone with its task or its secret.
func Over(err error) bool { return Is(err, Conflict, NotFound, Unauthenticated, Forbidden) }
