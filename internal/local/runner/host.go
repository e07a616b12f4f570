package runner

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/sandbox"
)

// maxSteps is the API's limit. One step past it would have a whole report refused.
const maxSteps = 1000

// host is the [agent.Host] of one run. All that it is told goes through [execution.post].
type host struct {
	*execution
	// running ends with the run.
	running context.Context
	// box is the run's sandbox, and is nil for an agent that runs elsewhere.
	box   *sandbox.Box
	tools *toolWatch
	// asking is held for reading by each open question, so that the run's end can wait for their withdrawal.
	asking sync.RWMutex

	mu    sync.Mutex // guards usage
	usage agent.Usage
}

func (e *execution) Message(m agent.Message) {
	input := &client.BotMessageInput{Kind: client.MessageKind(m.Kind), Body: m.Body, IdempotencyKey: client.NewKey()}
	if json.Valid(m.Data) {
		input.Data = &m.Data
	}
	e.post(report{Message: input})
}

func (h *host) Message(m agent.Message) {
	h.tools.see(m)
	h.execution.Message(m)
}

func (h *host) Steps(steps []agent.Step) {
	var inputs []client.StepInput
	for _, s := range steps {
		if s.Index < maxSteps {
			input := client.StepInput{OrderIndex: s.Index, Title: text.OrNil(s.Title), TokenUsage: &s.Tokens}
			if s.Status != "" {
				input.Status = new(client.StepStatus(s.Status))
			}
			inputs = append(inputs, input)
		}
	}
	if len(inputs) > 0 {
		h.post(report{Steps: inputs})
	}
}

func (h *host) Usage(u agent.Usage) {
	if u.CostUSD != nil {
		u.CostUSD = new(*u.CostUSD)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if reflect.DeepEqual(u, h.usage) {
		return
	}
	h.usage = u
	h.post(report{Usage: &client.UsageInput{
		InputTokens: &u.Input, OutputTokens: &u.Output, CacheReadTokens: &u.CacheRead, CacheWriteTokens: &u.CacheWrite,
		CostUsd: u.CostUSD,
	}})
}

func (h *host) Conversation(id string) {
	h.post(report{Session: &client.ReportSessionInput{ExternalId: &id}})
}

func (h *host) Checkpoint() {
	h.notify(h.box.Checkpoint(h.live))
	h.tools.wrote()
	h.recorder.checkpoint()
}

func (h *host) Began(promptID string) {
	h.notify(h.box.Checkpoint(h.live))
	h.recorder.turnTo(promptID)
}
