package client

// Actor is a person or a bot.
type Actor struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// TaskChanges is an UpdateTaskInput by field name. It is a map so that a field can be absent, which keeps its value,
// or nil, which clears it.
type TaskChanges map[string]any

// Finished reports whether the status is one of the four that an execution ends in.
func (s TaskStatus) Finished() bool {
	return s == TaskStatusCompleted || s == TaskStatusFailed || s == TaskStatusStopped || s == TaskStatusTimeout
}

// IsLandingFix reports whether the execution is a fix for a landing's conflict or failed checks.
func (e *Execution) IsLandingFix() bool {
	return e.FixAttempt > 0 && e.Continues != nil && e.Continues.Landing != nil
}

// IsOpen reports whether a pull request waits to be merged. pr may be nil.
func (pr *PullRequest) IsOpen() bool { return pr != nil && pr.State == PullRequestStateOpen }

// IsBad reports whether a check failed or could not run.
func (s CheckStatus) IsBad() bool { return s == CheckStatusFailed || s == CheckStatusError }

// Delivery is a person's message and the subtask that it started. Subtask is nil until the message is acknowledged.
type Delivery struct {
	Body    string
	Subtask *struct{ ID string }
}

// TokenDependents says how many other API tokens are revoked along with a token.
type TokenDependents struct{ DependentCount int }

// WakeUp says what [Client.Watch] has heard of. It is zero if any event may have happened.
type WakeUp struct {
	Type   string `json:"__typename"`
	Cursor string
	// ExecutionID is set for MessageAdded.
	ExecutionID string
}
