package runner

import (
	"context"
	"sync"
	"time"

	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/client"
)

const (
	// rulesTimeout is how long a tool call waits for the latest rules, before it goes by the last that were read.
	rulesTimeout = 2 * time.Second
	// rulesBackoff keeps a server that is away from costing every call that wait.
	rulesBackoff = 10 * time.Second
)

// ruleCache holds the rules of an execution's project. They are read again for each decision, so that a change
// applies at once, and the agent still works on while the server is away.
type ruleCache struct {
	bot     *client.Client
	project string

	mu    sync.Mutex // guards the rest, and lets one read run at a time
	rules []rule.Rule
	// goodUntil is the latest moment at which a decision could begin and still go by these rules.
	goodUntil time.Time
}

// load reads the rules for the first time. No agent may start without them.
func (c *ruleCache) load(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.read(ctx, c.bot)
}

func (c *ruleCache) current(ctx context.Context) []rule.Rule {
	asked := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if asked.After(c.goodUntil) {
		bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), rulesTimeout)
		defer cancel()
		if c.read(bounded, c.bot.WithRetry(0, nil)) != nil {
			c.goodUntil = time.Now().Add(rulesBackoff)
		}
	}
	return c.rules
}

func (c *ruleCache) read(ctx context.Context, api *client.Client) error {
	began := time.Now()
	reply, err := client.ListRules(ctx, api, &c.project)
	if err != nil {
		return err
	}
	c.rules, c.goodUntil = nil, began
	for _, r := range reply.Rules {
		c.rules = append(c.rules, rule.Rule{ID: r.Id, Effect: rule.Effect(r.Effect), Kind: rule.Kind(r.Kind), Pattern: r.Pattern})
	}
	return nil
}
