package agent

import (
	"context"
	"encoding/json"
)

// Host is the runner, as a driver sees it. It is safe for concurrent use. What it is told reaches the server
// in order and once, so a driver never retries. A call may block while the server is far behind.
type Host interface {
	// Message adds an entry to the execution's channel.
	Message(Message)
	// Steps adds or updates the steps that it is given, by their indexes.
	Steps([]Step)
	// Usage takes this run's totals so far.
	Usage(Usage)
	// Conversation takes the id under which a later job can continue this one's conversation.
	Conversation(id string)
	// Checkpoint snapshots the files. Call it after a tool that may have written, and hold the agent until it returns.
	Checkpoint()
	// Began says that the agent has turned to a prompt from [Run.Send], whose changes those that follow are.
	// Let no tool start until it returns.
	Began(promptID string)
	// MustAsk reports whether a rule denies a use of a tool or asks about it. The driver must then put it to Ask,
	// even if the agent or its sandbox would allow it.
	MustAsk(use ToolUse) bool
	// Ask waits for a person's answer, however long that takes. If ctx ends, the question is withdrawn.
	// An error is never an approval.
	Ask(ctx context.Context, q Question) (Answer, error)
	// AskAll is Ask for questions that are open together, in this order. It returns an answer to each, or an error,
	// in which case those that are still open are withdrawn.
	AskAll(ctx context.Context, questions []Question) ([]Answer, error)
	// NextSettled is for an agent that asks the server itself, and does not wait. It returns the oldest question of any
	// attempt at the job that is no longer open, and whose id is not among told. If there is none, it waits while a
	// question is open, and then returns nil.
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
	// Use is what a permission is about. A rule may then answer in a person's place, with the action "allow", or
	// with "deny" and its reason as the message.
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
type Action struct{ Label, Value string }

// Answer is a person's choice, their words, or both.
type Answer struct {
	Action, Message string
	// ByRule is whether a rule gave it in a person's place.
	ByRule bool
}

// Settled is a question that is no longer open.
type Settled struct {
	ID, Prompt string
	// Answer is nil if there was none, which is never an approval.
	Answer *Answer
	// Expired is whether no person answered. An Answer is then the question's default.
	Expired bool
}

// ToolHolder is a [Driver] whose agent changes files only with tools, and starts none until [Host.MustAsk] has returned.
// It reports each call and each result as a [Message]. What changes between its tools is then somebody else's work.
type ToolHolder interface {
	// WritingTools returns a test for the tools that may change a file, or nil if this job may also write without one.
	WritingTools(job Job) func(tool string) bool
}

// Remote is a [Driver] whose agent works in a server of its own, and so outlives a runner that dies.
type Remote interface {
	// End ends whatever a job with this [Job.StateDir] has left at work. An error is shown to people, and says what
	// they must stop themselves.
	End(ctx context.Context, stateDir string) error
}
