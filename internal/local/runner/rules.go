package runner

import (
	"context"
	"sync"
	"time"

	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/client"
)

const (
	// rulesTimeout is how long a tool call waits for the latest rules, before it uses the last that were read.
	rulesTimeout = 2 * time.Second
	// rulesRetryDelay keeps every tool call from waiting that long during an outage.
	rulesRetryDelay = 10 * time.Second
)

// ruleCache holds the permission rules of an execution's project. They are read again for each decision, so that a change
// applies at once. During an outage the cached ones are used, so the agent can keep working.
type ruleCache struct {
	bot     *client.Client
	project string

	mu    sync.Mutex // guards the rest, and lets one read run at a time
	rules []rule.Rule
	// freshUntil is the latest time at which a decision can have been requested and still use the cached rules.
	freshUntil time.Time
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
	if asked.After(c.freshUntil) {
		bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), rulesTimeout)
		defer cancel()
		if c.read(bounded, c.bot.WithRetry(0, nil)) != nil {
			c.freshUntil = time.Now().Add(rulesRetryDelay)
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
	c.rules, c.freshUntil = nil, began
	for _, r := range reply.Rules {
		c.rules = append(c.rules, rule.Rule{ID: r.Id, Effect: rule.Effect(r.Effect), Kind: rule.Kind(r.Kind), Pattern: r.Pattern})
	}
	return nil
}
