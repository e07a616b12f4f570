// Package history is the record of one run: what clients sent and received, what agents did, what subscribers saw,
// which faults were injected, and what the API showed at the end. It is plain data, and is saved as JSON.
package history

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// History is all that the checker knows of a run.
type History struct {
	Seed uint64
	// Leased are the ids of the bots that claim with a lease, as runners do.
	Leased []string
	Writes []Write
	// Ledger is the agents' own log of what they did. Within each session, its entries are in order.
	Ledger      []Entry
	Subscribers []*Subscriber
	Faults      []Fault
	// Surprises are errors that, according to the docs, a correct client should never get.
	Surprises []string
	// Crashes are processes that panicked, exited unexpectedly or failed to exit.
	Crashes []string
	Final   Final
	// Evening is empty in a run without a repository.
	Evening Evening
}

// Op is a kind of write.
type Op string

// The kinds of write, each with what it uses as its key.
const (
	CreateTask Op = "createTask"          // the title
	Restart    Op = "restartTask"         // the task's id
	AddPretask Op = "addPretask"          // the prompt
	SendPrompt Op = "sendPrompt"          // the prompt; also for sendMessage
	Pause      Op = "pauseTask"           // the task's id
	Stop       Op = "stopTask"            // the execution's id
	Unschedule Op = "setScheduleEnabled"  // the task's id
	Answer     Op = "resolveIntervention" // the answer's text
	Claim      Op = "claimExecution"      // the execution's id
	Step       Op = "reportSteps"         // the step's title
	Say        Op = "reportMessages"      // the message's text
	Ask        Op = "requestIntervention" // the question's text
	Deliver    Op = "addDeliverable"      // the file's name
	Finish     Op = "finishExecution"     // the summary
)

// Outcome is what a client knows of a write.
type Outcome string

const (
	// Acknowledged means that a try succeeded.
	Acknowledged Outcome = "acknowledged"
	// Refused means that its only try was refused, so it did not happen.
	Refused Outcome = "refused"
	// Unknown means that a try got no response and no try succeeded. Even a later refusal proves nothing, since the
	// first try may still be in flight.
	Unknown Outcome = "unknown"
)

// Write is one thing that a client meant to do once, with all its tries.
type Write struct {
	Op Op
	// Key is unique within the Op, and can be found in the final state.
	Key     string
	Outcome Outcome
	// Result is the id that the server returned for what it created, if any.
	Result string `json:",omitempty"`
	// Target is the id of the session that gets a prompt, or of the question that gets an answer.
	Target string `json:",omitempty"`
	// Execution is the id of the execution that the write refers to, if the write needs it to be unfinished.
	Execution string `json:",omitempty"`
	// Conflict is whether its last try got CONFLICT.
	Conflict bool `json:",omitempty"`
	// Digest is the SHA-256 of the file that went with it.
	Digest string `json:",omitempty"`
	// Prompts are a task's instructions, and then its initial pretasks.
	Prompts []string `json:",omitempty"`
	// At is the time of a one-off schedule.
	At           time.Time `json:",omitzero"`
	EveryMinute  bool      `json:",omitempty"`
	Tries        int
	Began, Ended time.Time `json:",omitzero"`
}

// Act is an action that an agent records in its ledger.
type Act string

// The acts. A run is a Began followed by an Ended or a GaveUp, unless the agent was interrupted.
const (
	Began Act = "began"
	// Ended comes just before the agent reports success.
	Ended Act = "ended"
	// GaveUp comes just before the agent asks for a retry, which its prompt told it to do.
	GaveUp Act = "gave-up"
	// Heard records a message that the agent acknowledged.
	Heard Act = "heard"
	// Got records the answer to the agent's question.
	Got Act = "got"
	// Printed is a line of a script's output.
	Printed Act = "printed"
)

// Entry is a line of an agent's ledger.
type Entry struct {
	// Agent is a bot's name, or a runner's name and incarnation, as in runner-1#2.
	Agent     string
	Execution string
	Act       Act
	// Text is the prompt, the message, the answer or the line.
	Text string
}

// ByRunner reports whether a runner's script made the entry.
func (e Entry) ByRunner() bool { return strings.Contains(e.Agent, "#") }

// Life returns the name of the runner that made the entry, and the number of its incarnation, which each restart
// increases.
func (e Entry) Life() (runner string, life int) {
	runner, number, _ := strings.Cut(e.Agent, "#")
	life, _ = strconv.Atoi(number)
	return runner, life
}

// Fault is a fault that took effect.
type Fault struct {
	Kind, Target string
	Began, Ended time.Time
}

// Subscriber is one reader of the log, over all its connections.
type Subscriber struct {
	Name   string
	Filter Filter
	// After is the cursor at which it started.
	After string
	// MayRepeat is true for a webhook, which may receive an event twice.
	MayRepeat bool
	// Stays is true for a subscriber that never disconnects voluntarily.
	Stays       bool
	Connections int
	Events      []Event
}

// Filter is what a subscriber asked for. An empty field matches everything.
type Filter struct {
	// Field is events, taskEvents or sessionEvents.
	Field string
	Types []string `json:",omitempty"`
	BotID string   `json:",omitempty"`
}

// Recorder collects a History from many goroutines.
type Recorder struct {
	mu      sync.Mutex
	history History
}

// With calls f with exclusive access to the history.
func (r *Recorder) With(f func(*History)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f(&r.history)
}

// Due returns the events of the final log that a subscriber must see.
func (s *Subscriber) Due(final *Final) []Event {
	botOf := map[string]string{}
	for _, t := range final.Tasks {
		botOf[t.ID] = t.Bot.ID
		for _, e := range t.Executions {
			botOf[e.Session.ID] = t.Bot.ID
		}
	}
	f := s.Filter
	return slices.DeleteFunc(slices.Clone(final.Log), func(e Event) bool {
		return e.Cursor <= s.After ||
			f.Field == "taskEvents" && e.TaskID == "" ||
			f.Field == "sessionEvents" && e.SessionID == "" ||
			len(f.Types) > 0 && !slices.Contains(f.Types, e.Type) ||
			f.BotID != "" && botOf[e.TaskID] != f.BotID && botOf[e.SessionID] != f.BotID
	})
}
