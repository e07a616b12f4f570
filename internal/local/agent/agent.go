// Package agent defines the interface between the runner and an agent: a [Driver] starts the agent on a prompt.
//
// A driver only speaks one agent's protocol. The runner handles claims, leases, snapshots, the order of reports and
// crash recovery, so those work the same for every agent.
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
	// Check detects problems that would fail every job, such as a missing login, and says how to fix them. The job has
	// an empty folder, the real environment and sandbox, and no prompt.
	Check(ctx context.Context, job Job) error
	// Start starts work on a job. ctx limits only the start: the run continues until it finishes or is stopped.
	Start(ctx context.Context, job Job, host Host) (Run, error)
}

// Local is a [Driver] whose agent is a program that the runner starts, and can therefore sandbox.
type Local interface {
	// DefaultSandbox is the level that the agent gets unless the operator picks another.
	DefaultSandbox() sandbox.Level
	// Needs says what the agent must have in a full sandbox. env is the runner's environment. dir is the directory
	// that the agent is to work in, and is empty when the runner asks at its start.
	Needs(env []string, dir string) sandbox.Needs
}

// Job is one execution, as an agent needs it.
type Job struct {
	// ExecutionID must also be used as the name of the job's process tree, so that the runner can find the tree after a crash.
	ExecutionID string
	// Conversation is the agent's own id of the conversation to continue. It is empty for a new one.
	Conversation string
	Prompt       Prompt
	// Retry is whether an earlier attempt at Prompt was interrupted, at any point. If the agent keeps a conversation,
	// the driver sends only the prompts that are missing from it, and sends [CutOff] instead of the others. The driver
	// must find that conversation even if the runner was killed before its id was reported to the host.
	Retry bool
	// Further are the additional prompts that earlier attempts accepted through [Run.Send], in order. They count as
	// sent to this run, so the driver calls [Host.Began] for each.
	Further []Prompt
	// Standing is the bot's standing instructions. A session's first prompt already includes them. A later prompt needs
	// them if it has to start a new conversation: see [Job.Opening].
	Standing string
	// Model is the one to use, or empty for the agent's own choice. Only a [ModelChooser] is given one.
	Model string
	// Dir is the directory to work in. No other job uses it meanwhile.
	Dir string
	// Project is the project's own directory. It differs from Dir if that is in a worktree.
	Project string
	// StateDir is a private directory that all jobs of one session share, for the driver's own state.
	StateDir string
	// ScratchDir is an empty directory that the agent can write to at every sandbox level. It lasts as long as the run.
	// Do not trust its content: the agent may have put anything there, including symbolic links.
	ScratchDir string
	// Env is the agent's whole environment.
	Env []string
	// Sandbox confines every program that the driver starts for the job. It is nil for an unconfined one.
	Sandbox *sandbox.Box
	// Masker is for a driver that reports a stream in pieces, which could split a secret. The host masks everything else.
	Masker *secret.Masker
	// Tools is Errand's MCP server, for a driver whose agent can be handed one. It may be nil.
	Tools *ToolServer
}

// ToolServer is a program that speaks MCP on its standard input and output.
type ToolServer struct {
	// TaskTools are the tools that only this task's agent needs. The driver offers them beside its usual ones.
	TaskTools []string
	Name      string
	Command   string // absolute
	Args      []string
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

// Run is a running agent. Send, Pause, Resume and Stop may be called during and after Wait, but not concurrently with each other.
type Run interface {
	// Wait is called once. It returns when the work has ended, all its processes are gone and everything has been
	// reported. The summary is the agent's final message, if any. The error says why the work failed.
	Wait() (summary string, err error)
	// Send gives a running agent an additional prompt. If the agent can still accept one, Send calls take to get it,
	// and the run does not complete until the agent has handled it. Otherwise Send returns [ErrNoMorePrompts]. If take
	// fails, Send returns its error and the run is unaffected.
	Send(take func() (Prompt, error)) error
	// Pause suspends the agent. An error means that the agent is still running, and says why.
	Pause() error
	// Resume continues a paused agent.
	Resume() error
	// Stop ends the agent, paused or not, which makes Wait return.
	Stop()
}

// ErrNoMorePrompts means that a run is ending, or that its agent accepts no prompts while it works. The prompt is not
// lost: the server queues a message that was never taken.
var ErrNoMorePrompts = errors.New("the agent takes no further prompt in this run")

// Error is a failure, with the fields that the API records besides its message.
type Error struct {
	Code      string // empty for the API's default
	Message   string
	Retryable bool
	// RetryAt is when a used-up quota resets, if the agent reported that.
	RetryAt time.Time
	Details map[string]any
}

func (e *Error) Error() string { return e.Message }
