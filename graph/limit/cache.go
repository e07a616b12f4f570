package limit

import (
	"context"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
)

const (
	cacheSize = 24 << 20
	// A query that needs more of the cache than this is not cached.
	maxCachedCost = cacheSize / 20
)

// cache holds queries that have passed validation. It is bounded by memory and not by count, because one query can be a
// thousand times larger than another.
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

// Add caches a query, evicting others at random to make room. The eviction policy hardly matters while the queries in
// use all fit.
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
