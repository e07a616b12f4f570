package agenttest

import (
	"context"
	"slices"
	"time"

	"github.com/errand/errand/internal/local/agent"
)

type directQuestion struct {
	agent.Settled
	open bool
}

// Asked opens a question as if the agent had asked the server directly. Call settle with the answer, or with nil to let
// the question expire.
func (h *Host) Asked(id, prompt string) (settle func(*agent.Answer)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	q := &directQuestion{Settled: agent.Settled{ID: id, Prompt: prompt}, open: true}
	h.direct = append(h.direct, q)
	return func(answer *agent.Answer) {
		h.mu.Lock()
		defer h.mu.Unlock()
		q.Answer, q.Expired, q.open = answer, answer == nil, false
	}
}

// NextSettled implements [agent.Host].
func (h *Host) NextSettled(ctx context.Context, told []string) (*agent.Settled, error) {
	for {
		if settled, anyOpen := h.settled(told); settled != nil || !anyOpen {
			return settled, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (h *Host) settled(told []string) (_ *agent.Settled, anyOpen bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, q := range h.direct {
		if !q.open && !slices.Contains(told, q.ID) {
			return &q.Settled, false
		}
		anyOpen = anyOpen || q.open
	}
	return nil, anyOpen
}

// Attempt implements [agent.Host].
func (h *Host) Attempt() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.attempt
}
