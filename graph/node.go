package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/keyset"
)

func (r queryResolver) Node(ctx context.Context, key id.ID) (model.Node, error) {
	found, err := r.Nodes(ctx, []id.ID{key})
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

func (r queryResolver) Nodes(ctx context.Context, keys []id.ID) ([]model.Node, error) {
	if _, err := auth.From(ctx); err != nil {
		return nil, err
	}
	if len(keys) > keyset.MaxSize {
		return nil, fault.Limit("ids", "may hold at most %d; ask for the rest in another query", keyset.MaxSize)
	}
	byKind := map[id.Kind][]id.ID{}
	for _, key := range keys {
		byKind[key.Kind()] = append(byKind[key.Kind()], key)
	}
	found := map[id.ID]model.Node{}
	for kind, find := range r.nodeFinders() {
		if len(byKind[kind]) > 0 {
			if err := find(ctx, byKind[kind], found); err != nil {
				return nil, err
			}
		}
	}
	nodes := make([]model.Node, len(keys))
	for i, key := range keys {
		nodes[i] = found[key]
	}
	return nodes, nil
}

// nodeFinder adds to found those of one kind's ids that the caller may see.
type nodeFinder func(ctx context.Context, keys []id.ID, found map[id.ID]model.Node) error

func (r queryResolver) nodeFinders() map[id.Kind]nodeFinder {
	return map[id.Kind]nodeFinder{
		id.Workspace:       node(r.accounts.Workspaces),
		id.User:            node(r.accounts.Users),
		id.Token:           node(r.accounts.Tokens),
		id.Bot:             node(r.accounts.Bots),
		id.Runner:          node(r.accounts.Runners),
		id.Webhook:         node(r.webhooks.Webhooks),
		id.Rule:            node(r.rules.Rules),
		id.Task:            node(r.tasks.Tasks),
		id.Session:         node(r.tasks.Sessions),
		id.Pretask:         node(r.tasks.Pretasks),
		id.Subtask:         node(r.tasks.Subtasks),
		id.Checkpoint:      node(r.tasks.Checkpoints),
		id.Execution:       node(r.tasks.Executions),
		id.Step:            node(r.tasks.Steps),
		id.Intervention:    node(r.tasks.Interventions),
		id.Deliverable:     node(r.tasks.Deliverables),
		id.Message:         node(r.tasks.Messages),
		id.Document:        node(r.tasks.Documents.Documents),
		id.DocumentVersion: node(r.tasks.Documents.Versions),
	}
}

func node[T any](fetch loader.Fetch[*T]) nodeFinder {
	return func(ctx context.Context, keys []id.ID, found map[id.ID]model.Node) error {
		records, err := fetch(ctx, keys)
		for key, r := range records {
			found[key] = r
		}
		return err
	}
}
