package runner

import (
	"context"
	"reflect"
	"sync"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/outbox"
	"github.com/errand/errand/internal/local/runner/stall"
)

// maxSteps is the API's limit. One step past it would make the server reject the whole report.
const maxSteps = 1000

// host is the [agent.Host] of one run. It passes each of the driver's calls to the part of the execution that handles it.
type host struct {
	*agentRunner
	// running ends with the run.
	running context.Context
	sandbox *runSandbox
	tools   *toolWatcher
	stalls  *stall.Detector
	// asking is read-locked by each open question, so that the end of the run can wait for their withdrawal.
	asking sync.RWMutex

	mu    sync.Mutex // guards usage
	usage agent.Usage
}

func (h *host) Message(m agent.Message) {
	h.tools.onMessage(m)
	h.reports.Message(m)
	h.stalls.Message(m)
}

func (h *host) Steps(steps []agent.Step) {
	h.stalls.Activity()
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
		h.reports.Post(outbox.Report{Steps: inputs})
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
	h.stalls.Activity()
	h.reports.Post(outbox.Report{Usage: &client.UsageInput{
		InputTokens: &u.Input, OutputTokens: &u.Output, CacheReadTokens: &u.CacheRead, CacheWriteTokens: &u.CacheWrite,
		CostUsd: u.CostUSD,
	}})
}

func (h *host) Conversation(id string) {
	h.reports.Post(outbox.Report{Session: &client.ReportSessionInput{ExternalId: &id}})
}

func (h *host) Model(name string) {
	if name = text.SanitizeLine(name); name != "" {
		h.reports.Post(outbox.Report{Session: &client.ReportSessionInput{Model: &name}})
	}
}

func (h *host) Checkpoint() {
	h.sandbox.checkRepositories(h.work)
	h.tools.onWrite()
	h.recorder.Checkpoint()
}

func (h *host) Began(promptID string) {
	h.sandbox.checkRepositories(h.work)
	h.recorder.StartSubtask(promptID)
}

func (h *host) Attempt() string { return h.lease.current.Load().ExecutionID }

func (h *host) NextSettled(ctx context.Context, known []string) (*agent.Settled, error) {
	return h.questions.nextClosed(ctx, known)
}

func (h *host) Ask(ctx context.Context, q agent.Question) (agent.Answer, error) {
	defer h.tools.onQuestion(q.Use)()
	if q.Use != nil {
		return h.askPermission(ctx, q)
	}
	return h.askOne(ctx, q)
}

func (h *host) AskAll(ctx context.Context, all []agent.Question) ([]agent.Answer, error) {
	defer h.tools.onQuestion(nil)()
	return h.askWhileRunning(ctx, all)
}

func (h *host) askOne(ctx context.Context, q agent.Question) (agent.Answer, error) {
	answers, err := h.askWhileRunning(ctx, []agent.Question{q})
	if err != nil {
		return agent.Answer{}, err
	}
	return answers[0], nil
}

// askWhileRunning asks questions, and withdraws them if the run ends first.
func (h *host) askWhileRunning(ctx context.Context, all []agent.Question) ([]agent.Answer, error) {
	h.asking.RLock()
	defer h.asking.RUnlock()
	if err := h.running.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.running, cancel)()
	return h.questions.ask(ctx, all)
}

// waitForWithdrawals returns once each question of a run that has ended has its withdrawal in the outbox.
func (h *host) waitForWithdrawals() {
	h.asking.Lock()
	defer h.asking.Unlock()
}
