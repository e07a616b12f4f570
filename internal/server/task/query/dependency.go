package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// DependencyGraphs returns, for each task, the tasks that are connected to it by waiting for each other, oldest first.
// They include the task itself. Of more than the limit, it returns the nearest. Bots get none.
func (s *Reader) DependencyGraphs(ctx context.Context, taskIDs []id.ID, limit int) (map[id.ID][]*engine.Task, error) {
	caller, err := auth.From(ctx)
	if err = fault.First(err, fault.Range("first", limit, 0, keyset.MaxSize)); err != nil || caller.IsBot() {
		return nil, err
	}
	// PostgreSQL runs a recursive query breadth-first, and only as far as the LIMIT needs.
	members, err := db.Query[struct{ Root, ID id.ID }](ctx, s.db, db.SQL(`SELECT root, graph.id FROM unnest($1::text[]) AS root, LATERAL (
		WITH RECURSIVE reached (id) AS (
			SELECT root COLLATE "C"
			UNION SELECT neighbour.id COLLATE "C" FROM reached, LATERAL (
				SELECT jsonb_array_elements_text(after_ids) FROM tasks WHERE id = reached.id
				UNION ALL (SELECT id::text FROM tasks WHERE after_ids @> jsonb_build_array(reached.id) LIMIT $2)) AS neighbour (id))
		SELECT id FROM reached LIMIT $2) AS graph`, taskIDs, limit))
	if err != nil {
		return nil, err
	}
	memberIDs := make([]id.ID, len(members))
	for i, m := range members {
		memberIDs[i] = m.ID
	}
	tasks, err := s.Tasks(ctx, memberIDs)
	graphs := map[id.ID][]*engine.Task{}
	for _, m := range members {
		if t := tasks[m.ID]; t != nil {
			graphs[m.Root] = append(graphs[m.Root], t)
		}
	}
	for _, graph := range graphs {
		slices.SortFunc(graph, func(a, b *engine.Task) int { return cmp.Compare(a.Position, b.Position) })
	}
	return graphs, err
}
