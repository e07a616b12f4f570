// Package agent is what the runner knows of an agent: a [Driver] that starts one on a prompt.
//
// A driver speaks one agent's protocol and nothing else. Claims, leases, retries, the order of reports and
// clean-up after a crash are the runner's, so they work the same for every agent.
package agent

import "context"

// Driver starts agents of one kind. It must allow several runs at once.
type Driver interface {
	// Kind names the driver, as in --agent.
	Kind() string
	// Start begins work on a job. ctx bounds the start alone: the run goes on until it is over or stopped.
	Start(ctx context.Context, job Job, report Reporter) (Run, error)
}

// Job is one execution, as an agent needs it.
type Job struct {
	// ExecutionID is also the name to give the job's process tree, by which the runner finds it after a crash.
	ExecutionID string
	// SessionID is the same for all the prompts of one conversation.
	SessionID string
	Prompt    string
	// Dir is the project's directory. No other job uses it meanwhile.
	Dir string
	// Env is the agent's whole environment.
	Env []string
}

// Run is an agent at work. Pause, Resume and Stop may be called during Wait and after it, one at a time.
type Run interface {
	// Wait is called once. It returns when the work is over, no process of it is left, and all has been reported.
	// The error says why the work failed.
	Wait() error
	// Pause really halts the agent. An error means that it goes on, and says why.
	Pause() error
	// Resume lets a paused agent go on.
	Resume() error
	// Stop ends the agent, paused or not, which makes Wait return.
	Stop()
}

// Reporter takes what an agent has to tell. What it is given reaches the server in order and once, so a driver
// never retries. A call may block while the server is far behind.
type Reporter interface {
	Message(Message)
}

// Message is an entry for the execution's channel.
type Message struct {
	Kind MessageKind
	Body string
}

// MessageKind is a value of the API's MessageKind.
type MessageKind string

// Log is a program's output, as plain text.
const Log MessageKind = "LOG"

// Error is a failure with what the API can record beyond a message.
type Error struct {
	Code      string // empty for the API's default
	Message   string
	Retryable bool
	Details   map[string]any
}

func (e *Error) Error() string { return e.Message }
