package agenttest

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/errand/errand/internal/local/agent"
)

// Host is an [agent.Host] that records what it is told, and leaves each question open until the test answers it.
type Host struct {
	// OnCheckpoint and OnBegan, if set before the run starts, are called while the driver waits.
	OnCheckpoint, OnBegan func()
	// Restricts, if set before the run starts, stands in for the rules that deny or ask.
	Restricts func(agent.ToolUse) bool

	t      testing.TB
	mu     sync.Mutex // guards the rest
	record Record
	taken  int // questions that NextQuestion has returned
	over   bool
	// attempt is the execution's id, and direct holds the questions that the agent asked the server directly.
	attempt string
	direct  []*directQuestion
}

// Record is what a [Host] has been told.
type Record struct {
	Model         string
	Messages      []agent.Message
	Steps         []agent.Step // the latest state of each, by index
	Usage         []agent.Usage
	Conversations []string
	Checkpoints   int
	Began         []string
	Questions     []*Question
}

// Bodies returns the bodies of the messages of one kind.
func (r Record) Bodies(kind agent.MessageKind) (bodies []string) {
	for _, m := range r.Messages {
		if m.Kind == kind {
			bodies = append(bodies, m.Body)
		}
	}
	return bodies
}

// Question is a call of Ask.
type Question struct {
	agent.Question
	ctx     context.Context
	outcome chan outcome
}

type outcome struct {
	answer agent.Answer
	err    error
}

// Answer makes Ask return a person's answer.
func (q *Question) Answer(action, message string) {
	q.outcome <- outcome{answer: agent.Answer{Action: action, Message: message}}
}

// Fail makes Ask return an error, as it does for a question that expires.
func (q *Question) Fail(err error) { q.outcome <- outcome{err: err} }

// Withdrawn reports whether the driver has given up on an answer.
func (q *Question) Withdrawn() bool { return q.ctx.Err() != nil }

// NewHost returns a host that has been told nothing.
func NewHost(t testing.TB) *Host {
	t.Helper()
	return &Host{t: t}
}

// Record returns what the host has been told so far.
func (h *Host) Record() Record {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := h.record
	r.Steps = slices.Clone(r.Steps) // The other lists only grow.
	return r
}

// NextQuestion waits for the oldest question that it has not returned yet.
func (h *Host) NextQuestion() *Question {
	h.t.Helper()
	Eventually(h.t, "a question", func() bool { return len(h.Record().Questions) > h.taken })
	h.taken++
	return h.Record().Questions[h.taken-1]
}

func (h *Host) note(change func(*Record)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.over {
		h.t.Error("the driver reported something after Wait had returned")
	}
	change(&h.record)
}

// Message implements [agent.Host].
func (h *Host) Message(m agent.Message) {
	h.note(func(r *Record) { r.Messages = append(r.Messages, m) })
}

// Steps implements [agent.Host].
func (h *Host) Steps(steps []agent.Step) {
	h.note(func(r *Record) {
		for _, step := range steps {
			r.Steps = append(r.Steps, make([]agent.Step, max(0, step.Index+1-len(r.Steps)))...)
			r.Steps[step.Index] = step
		}
	})
}

// Usage implements [agent.Host].
func (h *Host) Usage(u agent.Usage) { h.note(func(r *Record) { r.Usage = append(r.Usage, u) }) }

// Conversation implements [agent.Host].
func (h *Host) Conversation(id string) {
	h.note(func(r *Record) { r.Conversations = append(r.Conversations, id) })
}

// Model implements [agent.Host].
func (h *Host) Model(name string) { h.note(func(r *Record) { r.Model = cmp.Or(name, r.Model) }) }

// Checkpoint implements [agent.Host].
func (h *Host) Checkpoint() {
	h.note(func(r *Record) { r.Checkpoints++ })
	if h.OnCheckpoint != nil {
		h.OnCheckpoint()
	}
}

// Began implements [agent.Host].
func (h *Host) Began(promptID string) {
	h.note(func(r *Record) { r.Began = append(r.Began, promptID) })
	if h.OnBegan != nil {
		h.OnBegan()
	}
}

// MustAsk implements [agent.Host].
func (h *Host) MustAsk(use agent.ToolUse) bool { return h.Restricts != nil && h.Restricts(use) }

// Ask implements [agent.Host].
func (h *Host) Ask(ctx context.Context, question agent.Question) (agent.Answer, error) {
	return h.openQuestion(ctx, question).await()
}

// AskAll implements [agent.Host].
func (h *Host) AskAll(ctx context.Context, questions []agent.Question) (answers []agent.Answer, err error) {
	var open []*Question
	for _, question := range questions {
		open = append(open, h.openQuestion(ctx, question))
	}
	for _, q := range open {
		answer, err := q.await()
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	return answers, nil
}

func (h *Host) openQuestion(ctx context.Context, question agent.Question) *Question {
	q := &Question{Question: question, ctx: ctx, outcome: make(chan outcome, 1)}
	h.note(func(r *Record) { r.Questions = append(r.Questions, q) })
	return q
}

func (q *Question) await() (agent.Answer, error) {
	select {
	case o := <-q.outcome:
		return o.answer, o.err
	case <-q.ctx.Done():
		return agent.Answer{}, q.ctx.Err()
	}
}
