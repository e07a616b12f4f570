package agent

import (
	"context"
	"encoding/json"
)

// Host is the runner's interface for drivers. It is safe for concurrent use. Reports reach the server in order and
// exactly once, so a driver never retries. A call may block while many reports are waiting to be sent.
type Host interface {
	// Message adds an entry to the execution's channel.
	Message(Message)
	// Steps adds or updates the steps that it is given, by their indexes.
	Steps([]Step)
	// Usage reports this run's totals so far.
	Usage(Usage)
	// Conversation reports the id with which a later job can continue this job's conversation.
	Conversation(id string)
	// Model reports the model that the agent uses. An empty name is ignored.
	Model(name string)
	// Checkpoint takes a snapshot of the files. Call it after a tool that may have written, and keep the agent waiting
	// until it returns.
	Checkpoint()
	// Began reports that the agent has started on a prompt from [Run.Send]. Later changes belong to that prompt, so let
	// no tool start until Began returns.
	Began(promptID string)
	// MustAsk reports whether a rule denies a tool use or asks about it. The driver must then call Ask, even if the
	// agent or its sandbox would allow the use.
	MustAsk(use ToolUse) bool
	// Ask waits for a person's answer, however long that takes. If ctx ends, the question is withdrawn.
	// An error is never an approval.
	Ask(ctx context.Context, q Question) (Answer, error)
	// AskAll is Ask for questions that are open together, in this order. It returns an answer to each, or an error,
	// in which case those that are still open are withdrawn.
	AskAll(ctx context.Context, questions []Question) ([]Answer, error)
	// NextSettled is for an agent that asks the server directly and does not wait for the answer. It returns the oldest
	// closed question, from any attempt at the job, whose id is not in told. If there is none, it waits while any
	// question is open, and returns nil when none is.
	NextSettled(ctx context.Context, told []string) (*Settled, error)
	// Attempt returns the id of the execution under which the work is reported now. It is the job's own until a lease
	// lapses and the work is carried over to a retry.
	Attempt() string
}

// Message is an entry for the execution's channel.
type Message struct {
	Kind MessageKind
	Body string
	Data json.RawMessage // optional
}

// MessageKind is a value of the API's MessageKind.
type MessageKind string

// The kinds of message.
const (
	Text       MessageKind = "TEXT"
	Thought    MessageKind = "THOUGHT"
	ToolCall   MessageKind = "TOOL_CALL"
	ToolResult MessageKind = "TOOL_RESULT"
	Log        MessageKind = "LOG"
)

// Step is an entry in the agent's plan for this run.
type Step struct {
	Index  int
	Title  string
	Status StepStatus
	Tokens int64 // the part of the run's [Usage], without cache reads, that was spent while it was in progress
}

// StepStatus is a value of the API's StepStatus.
type StepStatus string

// The statuses of a step.
const (
	StepPending    StepStatus = "PENDING"
	StepInProgress StepStatus = "IN_PROGRESS"
	StepCompleted  StepStatus = "COMPLETED"
	StepFailed     StepStatus = "FAILED"
)

// Usage is tokens and their cost.
type Usage struct {
	Input, Output, CacheRead, CacheWrite int64
	CostUSD                              *float64 // nil if the agent does not know
}

// Question is what an agent asks of a person.
type Question struct {
	Kind   QuestionKind
	Prompt string
	// Details of a permission are {tool, input}: exactly what would run.
	Details json.RawMessage
	// Actions are the answers on offer. With none, the answer is free text.
	Actions []Action
	// Use is the tool use that a permission is about. If it is set, a rule may answer instead of a person: with the
	// action "allow", or with "deny" and the reason as the message.
	Use *ToolUse
}

// ToolUse is a call of a tool, as rules see it.
type ToolUse struct {
	Tool string
	// Command is the whole line of shell, if the tool runs one, and Dir is where it starts, if not in the job's directory.
	Command, Dir string
	// Host is a name and a port. Only the runner sets it, for a connection from the sandbox.
	Host string
}

// QuestionKind is a value of the API's InterventionKind.
type QuestionKind string

// The kinds of question.
const (
	OpenQuestion QuestionKind = "QUESTION"
	Permission   QuestionKind = "PERMISSION"
	Plan         QuestionKind = "PLAN"
)

// Action is one answer on offer.
type Action struct {
	Label, Value string
	// NeedsMessage is whether it means nothing without the person's own words.
	NeedsMessage bool `json:",omitempty"`
}

// Answer is a person's choice, their message, or both.
type Answer struct {
	Action, Message string
	// ByRule is whether a rule answered instead of a person.
	ByRule bool
}

// Settled is a question that is no longer open.
type Settled struct {
	ID, Prompt string
	// Answer is nil if the question closed without one, which is never an approval.
	Answer *Answer
	// Expired is whether no person answered. An Answer is then the question's default.
	Expired bool
}

// ToolHolder is a [Driver] whose agent changes files only through tools, and starts no tool until [Host.MustAsk] has
// returned. It reports each call and each result as a [Message]. The runner can then attribute changes between tool
// calls to someone else.
type ToolHolder interface {
	// WritingTools returns a function that reports whether a tool may change files. It returns nil if this job may also
	// write outside tool calls.
	WritingTools(job Job) func(tool string) bool
}

// ModelChooser is a [Driver] that honours [Job.Model]. It fails with [CodeUnknownModel] if the agent cannot use that model.
type ModelChooser interface{ ChoosesModel() }

// Remote is a [Driver] whose agent works in a server of its own, and so outlives a runner that dies.
type Remote interface {
	// End stops any work that a job with this [Job.StateDir] left running. An error is shown to people, and says what
	// they must stop themselves.
	End(ctx context.Context, stateDir string) error
}
