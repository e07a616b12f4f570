package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
)

func (r queryResolver) Node(ctx context.Context, key id.ID) (model.Node, error) {
	find := map[id.Kind]func(context.Context, id.ID) (model.Node, error){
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
	}[key.Kind()]
	if find == nil {
		_, err := auth.From(ctx)
		return nil, err
	}
	return find(ctx, key)
}

func node[T any](fetch loader.Fetch[*T]) func(context.Context, id.ID) (model.Node, error) {
	return func(ctx context.Context, key id.ID) (model.Node, error) {
		found, err := loadOne(ctx, key, fetch)
		if found == nil {
			return nil, err
		}
		return found, err
	}
}
