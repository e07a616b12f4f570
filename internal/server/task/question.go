package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/store"
)

// Ask puts a bot's question to the workspace's people, unless a permission rule answers it.
func (s *Service) Ask(ctx context.Context, in engine.Question) (*engine.Intervention, error) {
	return report(ctx, s, in.ExecutionID, store.ForSteps, func(c *engine.Change, e *engine.Execution) (*engine.Intervention, error) { return c.Ask(e, in) })
}

// AskOnce is Ask for an agent that may repeat a question under a new key.
func (s *Service) AskOnce(ctx context.Context, in engine.Question) (*engine.Intervention, error) {
	return report(ctx, s, in.ExecutionID, store.ForSteps, func(c *engine.Change, e *engine.Execution) (*engine.Intervention, error) { return c.AskOnce(e, in) })
}

// Withdraw takes back a bot's question.
func (s *Service) Withdraw(ctx context.Context, questionID id.ID) (*engine.Intervention, error) {
	if _, err := auth.Bot(ctx); err != nil {
		return nil, err
	}
	q, err := find(ctx, s.Interventions, "id", id.Intervention, questionID)
	if err != nil {
		return nil, err
	}
	return report(ctx, s, q.ExecutionID, nil, func(c *engine.Change, e *engine.Execution) (*engine.Intervention, error) {
		return c.Withdraw(e, questionID)
	})
}

// Resolve answers a question. Saving the answer as a rule needs an admin.
func (s *Service) Resolve(ctx context.Context, questionID id.ID, in engine.Answer) (*engine.Intervention, error) {
	if in.SaveAsRule != nil {
		if _, err := auth.Person(ctx, auth.Admin); err != nil {
			return nil, err
		}
	}
	q, err := findAsMember(ctx, s.Interventions, "id", id.Intervention, questionID)
	if err != nil {
		return nil, err
	}
	return inExecution(ctx, s, "id", q.ExecutionID, func(c *engine.Change, e *engine.Execution) (*engine.Intervention, error) {
		return c.Resolve(e, questionID, in)
	})
}
