package limit

import (
	"context"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
)

const (
	cacheSize = 24 << 20
	// A query that would take more of the cache than this is not worth its room.
	maxCachedCost = cacheSize / 20
)

// cache keeps the queries that have passed validation. It is bounded by their
// memory, because their number says little: one may take a thousand times another's.
type cache struct {
	mu      sync.RWMutex // guards the rest
	queries map[string]cached
	cost    int
}

type cached struct {
	document *ast.QueryDocument
	cost     int
}

func (c *cache) Get(_ context.Context, query string) (*ast.QueryDocument, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	entry, found := c.queries[query]
	return entry.document, found
}

// Add makes room by dropping queries at random, which is as good as any rule where those in use all fit.
func (c *cache) Add(_ context.Context, query string, document *ast.QueryDocument) {
	tokens, _ := countTokens(query)
	entry := cached{document, len(query) + tokens*tokenCost}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.queries[query]; known || entry.cost > maxCachedCost {
		return
	}
	for other, old := range c.queries {
		if c.cost+entry.cost <= cacheSize {
			break
		}
		delete(c.queries, other)
		c.cost -= old.cost
	}
	c.queries[query] = entry
	c.cost += entry.cost
}
