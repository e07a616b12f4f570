// Package agent is what the runner knows of an agent: a [Driver] that starts one on a prompt.
//
// A driver speaks one agent's protocol and nothing else. Claims, leases, snapshots, the order of reports and
// clean-up after a crash are the runner's, so they work the same for every agent.
package agent

import (
	"context"
	"errors"
	"time"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/local/sandbox"
)

// Driver starts agents of one kind. It must allow several runs at once.
type Driver interface {
	// Kind names the driver, as in --agent.
	Kind() string
	// Check looks for what would fail every job, such as an agent that is not logged in, and says how to fix it.
	// The job has an empty folder, the environment and the sandbox that the agent would get, and no prompt.
	Check(ctx context.Context, job Job) error
	// Start begins work on a job. ctx bounds the start alone: the run goes on until it is over or stopped.
	Start(ctx context.Context, job Job, host Host) (Run, error)
}

// Local is a [Driver] whose agent is a program that the runner starts, and so can confine.
type Local interface {
	// DefaultSandbox is the level that the agent gets unless the operator picks another.
	DefaultSandbox() sandbox.Level
	// Needs says what the agent must have in a full sandbox. env is the runner's environment. dir is the directory
	// that the agent is to work in, and is empty when the runner asks at its start.
	Needs(env []string, dir string) sandbox.Needs
}

// Job is one execution, as an agent needs it.
type Job struct {
	// ExecutionID is also the name to give the job's process tree, by which the runner finds it after a crash.
	ExecutionID string
	// Conversation is the agent's own id of the conversation to continue. It is empty for a new one.
	Conversation string
	Prompt       Prompt
	// Retry is whether an earlier attempt at Prompt was cut off, at any point. A driver whose agent keeps a conversation
	// gives it only the prompts that are not in there, and says [CutOff] in place of those that are. It must find that
	// conversation even if a kill kept the host from hearing of it.
	Retry bool
	// Further are the prompts that earlier attempts took through [Run.Send], in order. They count as sent to this run,
	// so the driver calls [Host.Began] for each.
	Further []Prompt
	// Standing is the bot's standing instructions. Only a session's first prompt holds them already, and a later one
	// may have to begin a conversation too: see [Job.Opening].
	Standing string
	// Dir is the directory to work in. No other job uses it meanwhile.
	Dir string
	// Project is the project's own directory. It differs from Dir if that is in a worktree.
	Project string
	// StateDir is a private directory that is the same for all the jobs of one session, for what a driver must remember.
	StateDir string
	// ScratchDir is an empty directory that the agent can write to at every sandbox level. It lasts as long as the run.
	// Whatever is in it may be the agent's doing, symbolic links included.
	ScratchDir string
	// Env is the agent's whole environment.
	Env []string
	// Sandbox confines every program that the driver starts for the job. It is nil for an unconfined one.
	Sandbox *sandbox.Box
	// Masker is for a driver that reports a stream in pieces, which could split a secret. The host masks all else.
	Masker *secret.Masker
	// Tools is Errand's MCP server, for a driver whose agent can be handed one. It may be nil.
	Tools *ToolServer
}

// ToolServer is a program that speaks MCP on its standard input and output.
type ToolServer struct {
	Name    string
	Command string // absolute
	Args    []string
	// Env is the part of the job's environment that the program needs, for agents that do not pass theirs on.
	// It holds the execution's secret, so it must not appear in a command line.
	Env []string
}

// Prompt is what a person tells an agent.
type Prompt struct {
	// ID is the id of the prompt's subtask.
	ID          string
	Text        string
	Attachments []Attachment
}

// Attachment is a file that came with a prompt. It is outside the project, and stays for as long as the session.
type Attachment struct {
	Name, MimeType string
	Path           string // absolute
}

// Run is an agent at work. Send, Pause, Resume and Stop may be called during Wait and after it, one at a time.
type Run interface {
	// Wait is called once. It returns when the work is over, no process of it is left, and all has been reported.
	// The summary is the agent's last word, if it has one. The error says why the work failed.
	Wait() (summary string, err error)
	// Send gives a working agent a further prompt. It calls take only if the agent can still get one, and the run
	// then does not complete before the agent has dealt with it. Otherwise it returns [ErrNoMorePrompts].
	// If take fails, Send returns its error and the run goes on as before.
	Send(take func() (Prompt, error)) error
	// Pause really halts the agent. An error means that it goes on, and says why.
	Pause() error
	// Resume lets a paused agent go on.
	Resume() error
	// Stop ends the agent, paused or not, which makes Wait return.
	Stop()
}

// ErrNoMorePrompts means that a run is ending, or that its agent takes no prompt while it works.
// Nothing is lost: the server queues a message that was never taken.
var ErrNoMorePrompts = errors.New("the agent takes no further prompt in this run")

// Error is a failure with what the API can record beyond a message.
type Error struct {
	Code      string // empty for the API's default
	Message   string
	Retryable bool
	// RetryAt is when a spent quota is reset, if the agent said.
	RetryAt time.Time
	Details map[string]any
}

func (e *Error) Error() string { return e.Message }
