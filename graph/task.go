package graph

import (
	"context"

	"github.com/99designs/gqlgen/graphql"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/graph/transport"
	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task"
	"github.com/errand/errand/internal/server/task/query"
)

func (r queryResolver) Task(ctx context.Context, taskID id.ID) (*engine.Task, error) {
	return loadOne(ctx, taskID, r.tasks.Tasks)
}

func (r queryResolver) Tasks(
	ctx context.Context, filter *query.Filter, order query.Order, direction model.SortDirection, first int, after *record.Cursor,
) (*model.TaskConnection, error) {
	return model.Connect(r.tasks.List(ctx, orZero(filter), order, toward(direction, first, after)))
}

func (r queryResolver) TaskCounts(ctx context.Context, filter *query.Filter, upTo *int) (*query.Counts, error) {
	if upTo != nil {
		return r.tasks.CountUpTo(ctx, orZero(filter), *upTo)
	}
	return r.tasks.Count(ctx, orZero(filter))
}

func (r mutationResolver) CreateTask(ctx context.Context, input engine.NewTask) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.Create(ctx, input))
}

func (r mutationResolver) UpdateTask(ctx context.Context, taskID id.ID, input model.UpdateTaskInput) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.Update(ctx, taskID, func(s *engine.Edit) error {
		setOptional(&s.Description, input.Description)
		setOptional(&s.Project, input.Project)
		setOptional(&s.Base, input.Base)
		setOptional(&s.Land, input.Land)
		setOptional(&s.Condition, input.Condition)
		setOptional(&s.ReviewerID, input.ReviewerID)
		setOptional(&s.Model, input.Model)
		if input.Parameters.IsSet() {
			s.Parameters = values(input.Parameters.Value())
		}
		if input.Variables.IsSet() {
			s.Variables = input.Variables.Value()
		}
		s.Rebind, s.IfRevision = orZero(input.Rebind), input.IfRevision
		if input.InitialPretasks.IsSet() {
			s.InitialPretasks = new(input.InitialPretasks.Value())
		}
		if input.After.IsSet() {
			s.After = input.After.Value()
		}
		s.ReplaceSchedule, s.Schedule = input.Schedule.IsSet(), input.Schedule.Value()
		if input.Checks.IsSet() {
			if s.Checks = nil; input.Checks.Value() != nil {
				s.Checks = new(input.Checks.Value())
			}
		}
		return fault.First(
			setLimit(s.SetBudget, input.TokenBudget),
			setLimit(s.SetMaxCost, input.MaxCostUsd),
			setLimit(s.SetUnanswered, input.UnansweredSeconds),
			setRequired("fixAttempts", &s.FixAttempts, input.FixAttempts),
			setRequired("maxChildren", &s.MaxChildren, input.MaxChildren),
			setRequired("squash", &s.Squash, input.Squash),
			setRequired("maxRounds", &s.MaxRounds, input.MaxRounds),
			setRequired("onCheckFailure", &s.OnCheckFailure, input.OnCheckFailure),
			setRequired("maxAttempts", &s.MaxAttempts, input.MaxAttempts),
			setRequired("worktree", &s.Worktree, input.Worktree),
			setRequired("botId", &s.BotID, input.BotID),
			setRequired("title", &s.Title, input.Title),
			setRequired("timeoutSeconds", &s.TimeoutSeconds, input.TimeoutSeconds))
	}))
}

// setOptional applies an optional input field: omitting it keeps the current value, and null clears it.
func setOptional[T any](setting *T, given graphql.Omittable[*T]) {
	if given.IsSet() {
		*setting = orZero(given.Value())
	}
}

// setLimit is setOptional for a setting that has a setter.
func setLimit[T any](set func(*T) error, given graphql.Omittable[*T]) error {
	if !given.IsSet() {
		return nil
	}
	return set(given.Value())
}

func setRequired[T any](field string, setting *T, given graphql.Omittable[*T]) error {
	if given.IsSet() && given.Value() == nil {
		return fault.Invalid(field, "cannot be cleared; give it a value, or leave it out to keep it")
	}
	setOptional(setting, given)
	return nil
}

func (r mutationResolver) DeleteTask(ctx context.Context, taskID id.ID) (*model.DeletePayload, error) {
	return &model.DeletePayload{ID: taskID}, r.tasks.Delete(ctx, taskID)
}

func (r mutationResolver) StartTask(ctx context.Context, taskID id.ID, arguments []*engine.Argument, idempotencyKey *string) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.Start(ctx, taskID, orZero(idempotencyKey), values(arguments)...))
}

func (r mutationResolver) PauseTask(ctx context.Context, taskID id.ID, executionID *id.ID) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.Pause(ctx, taskID, orZero(executionID)))
}

func (r mutationResolver) ResumeTask(ctx context.Context, taskID id.ID) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.Resume(ctx, taskID))
}

func (r mutationResolver) StopTask(ctx context.Context, taskID id.ID, executionID *id.ID, keepSchedule bool) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.Stop(ctx, taskID, orZero(executionID), keepSchedule))
}

func (r mutationResolver) RestartTask(ctx context.Context, taskID id.ID, arguments []*engine.Argument, idempotencyKey *string) (*model.TaskPayload, error) {
	t, notices, err := r.tasks.Restart(ctx, taskID, orZero(idempotencyKey), values(arguments)...)
	return &model.TaskPayload{Task: t, Notices: notices}, err
}

func taskPayload(t *engine.Task, err error) (*model.TaskPayload, error) {
	return &model.TaskPayload{Task: t}, err
}

func (r taskResolver) InitialPretasks(ctx context.Context, t *engine.Task) ([]string, error) {
	return loadByParent(ctx, t, r.tasks.InitialPretasks)
}

func (r taskResolver) DependencyGraph(ctx context.Context, t *engine.Task, first int) ([]*engine.Task, error) {
	return loadByParent(ctx, t, func(ctx context.Context, taskIDs []id.ID) (map[id.ID][]*engine.Task, error) {
		return r.tasks.DependencyGraphs(ctx, taskIDs, first)
	})
}

func (taskResolver) TokenBudget(_ context.Context, t *engine.Task) (*int64, error) {
	return nilIfZero(t.TokenBudget), nil
}

func (taskResolver) MaxCostUsd(_ context.Context, t *engine.Task) (*float64, error) {
	return nilIfZero(t.MaxCostUSD), nil
}

func (taskResolver) UnansweredSeconds(_ context.Context, t *engine.Task) (*int, error) {
	return nilIfZero(t.UnansweredSeconds), nil
}

func (taskResolver) Checks(_ context.Context, t *engine.Task) ([]string, error) {
	return orZero(t.Checks), nil
}

func (taskResolver) Description(_ context.Context, t *engine.Task) (*string, error) {
	return text.OrNil(t.Description), nil
}

func (taskResolver) Project(_ context.Context, t *engine.Task) (*string, error) {
	return text.OrNil(t.Project), nil
}

func (r taskResolver) Bot(ctx context.Context, t *engine.Task) (*engine.Bot, error) {
	return loader.Load(ctx, t, func(t *engine.Task) id.ID { return t.BotID }, r.accounts.NamedBots)
}

func (r taskResolver) AllowedActions(ctx context.Context, t *engine.Task) ([]engine.Action, error) {
	bot, err := r.Bot(ctx, t)
	if bot == nil {
		return nil, err
	}
	return task.AllowedActions(ctx, t, bot), err
}

func (r taskResolver) Creator(ctx context.Context, t *engine.Task) (model.Actor, error) {
	return loader.Load(ctx, t, func(t *engine.Task) id.ID { return t.CreatorID }, r.links.Actors)
}

func (r taskResolver) Document(ctx context.Context, t *engine.Task) (*document.Document, error) {
	if err := query.CheckTaskAccess(ctx, t); err != nil {
		return nil, err
	}
	return loader.Load(ctx, t, func(t *engine.Task) id.ID { return t.DocumentID }, r.tasks.Documents.Documents)
}

func (r taskResolver) CurrentExecution(ctx context.Context, t *engine.Task) (*engine.Execution, error) {
	return loadByParent(ctx, t, r.tasks.LatestOfTasks)
}

func (r taskResolver) Executions(ctx context.Context, t *engine.Task, first int, after *record.Cursor) (*model.ExecutionConnection, error) {
	return loadPageByParent(ctx, t, forward(first, after), r.tasks.ExecutionsOfTasks)
}

func (r taskResolver) Deliverables(
	ctx context.Context, t *engine.Task, executionID *id.ID, direction model.SortDirection, first int, after *record.Cursor,
) (*model.DeliverableConnection, error) {
	page := keyset.Request{Size: first, After: orZero(after), Reversed: direction == model.SortDirectionDesc}
	return model.Connect(loadByParent(ctx, t, func(ctx context.Context, taskIDs []id.ID) (map[id.ID]*keyset.Page[engine.File], error) {
		return r.tasks.DeliverablesOfTasks(ctx, taskIDs, orZero(executionID), page)
	}))
}

func (taskResolver) URL(ctx context.Context, t *engine.Task) (string, error) {
	return transport.BaseURL(ctx) + "/tasks/" + string(t.ID), nil
}

func (r taskResolver) Usage(ctx context.Context, t *engine.Task) (*engine.Usage, error) {
	return loadByParent(ctx, t, r.tasks.UsageOfTasks)
}

func (r taskResolver) Sessions(ctx context.Context, t *engine.Task, first int, after *record.Cursor) (*model.SessionConnection, error) {
	return loadPageByParent(ctx, t, forward(first, after), r.tasks.SessionsOfTasks)
}
