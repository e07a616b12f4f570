package claudetest

import (
	"sync/atomic"
	"testing"

	"github.com/errand/errand/internal/local/agent/agenttest"
)

// Hold delays a reply, so that a test can act at a known point in a run. See [Reply.After].
type Hold struct {
	reached  atomic.Bool
	released chan struct{}
}

// NewHold returns a hold that is not released.
func NewHold() *Hold { return &Hold{released: make(chan struct{})} }

// Await returns once the agent is waiting for the reply.
func (h *Hold) Await(t testing.TB) {
	t.Helper()
	agenttest.Eventually(t, "the agent to ask for the held reply", h.reached.Load)
}

// Release sends the delayed reply. Call it at most once.
func (h *Hold) Release() { close(h.released) }

// wait blocks until the hold is released, and reports whether the client is still waiting for the reply.
func (h *Hold) wait(abandoned, closing <-chan struct{}) bool {
	h.reached.Store(true)
	select {
	case <-h.released:
		return true
	case <-abandoned:
	case <-closing:
	}
	return false
}
