package runner

import "sync"

// carriers are the executions whose work could be carried over. They keep the claimer from starting such work afresh.
type carriers struct {
	mu sync.Mutex
	// handed is whether the claimer has got an execution's retry, which is then that execution's to take.
	handed map[*execution]bool
}

func newCarriers() *carriers { return &carriers{handed: map[*execution]bool{}} }

// join adds an execution, or says that it has taken the retry that it was handed.
func (c *carriers) join(e *execution) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.handed[e] = false
}

func (c *carriers) leave(e *execution) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.handed, e)
}

// handOver reports whether there is work on a prompt that will take its retry. That needs no secret from the claimer,
// because a runner may claim again what it holds.
func (c *carriers) handOver(promptID string) (taken bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for e := range c.handed {
		if e.PromptID == promptID && !e.fruitless.Load() {
			c.handed[e], taken = true, true
		}
	}
	return taken
}

// wantsRetry reports whether an execution has something to carry over, or must take a retry that it was handed.
func (c *carriers) wantsRetry(e *execution) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !e.fruitless.Load() || c.handed[e]
}
