package graph

import (
	"context"

	"github.com/99designs/gqlgen/graphql"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/task"
)

func (r query) Task(ctx context.Context, taskID id.ID) (*task.Task, error) {
	return one(ctx, taskID, r.tasks.Tasks)
}

func (r query) Tasks(ctx context.Context, filter *task.Filter, order task.Order, first int, after *keyset.Cursor) (*model.TaskConnection, error) {
	return model.Connect(r.tasks.List(ctx, orZero(filter), order, forward(first, after)))
}

func (r query) TaskCounts(ctx context.Context, filter *task.Filter) (*task.Counts, error) {
	return r.tasks.Count(ctx, orZero(filter))
}

func (r mutation) CreateTask(ctx context.Context, input task.NewTask) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.Create(ctx, input))
}

func (r mutation) UpdateTask(ctx context.Context, taskID id.ID, input model.UpdateTaskInput) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.Update(ctx, taskID, func(s *task.Edit) error {
		setOptional(&s.Description, input.Description)
		setOptional(&s.Project, input.Project)
		s.Rebind = orZero(input.Rebind)
		if input.InitialPretasks.IsSet() {
			s.InitialPretasks = new(input.InitialPretasks.Value())
		}
		s.ReplaceSchedule, s.Schedule = input.Schedule.IsSet(), input.Schedule.Value()
		if input.TokenBudget.IsSet() {
			if err := s.SetBudget(input.TokenBudget.Value()); err != nil {
				return err
			}
		}
		return fault.First(
			setRequired("maxAttempts", &s.MaxAttempts, input.MaxAttempts),
			setRequired("worktree", &s.Worktree, input.Worktree),
			setRequired("botId", &s.BotID, input.BotID),
			setRequired("title", &s.Title, input.Title),
			setRequired("timeoutSeconds", &s.TimeoutSeconds, input.TimeoutSeconds))
	}))
}

// setOptional applies a field that may be omitted, which keeps it, or null, which clears it.
func setOptional[T any](setting *T, given graphql.Omittable[*T]) {
	if given.IsSet() {
		*setting = orZero(given.Value())
	}
}

func setRequired[T any](field string, setting *T, given graphql.Omittable[*T]) error {
	if given.IsSet() && given.Value() == nil {
		return fault.Invalid(field, "cannot be cleared; give it a value, or leave it out to keep it")
	}
	setOptional(setting, given)
	return nil
}

func (r mutation) DeleteTask(ctx context.Context, taskID id.ID) (*model.DeletePayload, error) {
	return &model.DeletePayload{ID: taskID}, r.tasks.Delete(ctx, taskID)
}

func (r mutation) StartTask(ctx context.Context, taskID id.ID, idempotencyKey *string) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.Start(ctx, taskID, orZero(idempotencyKey)))
}

func (r mutation) PauseTask(ctx context.Context, taskID id.ID, executionID *id.ID) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.Pause(ctx, taskID, orZero(executionID)))
}

func (r mutation) ResumeTask(ctx context.Context, taskID id.ID) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.Resume(ctx, taskID))
}

func (r mutation) StopTask(ctx context.Context, taskID id.ID, executionID *id.ID, keepSchedule bool) (*model.TaskPayload, error) {
	return taskPayload(r.tasks.Stop(ctx, taskID, orZero(executionID), keepSchedule))
}

func (r mutation) RestartTask(ctx context.Context, taskID id.ID, idempotencyKey *string) (*model.TaskPayload, error) {
	t, notices, err := r.tasks.Restart(ctx, taskID, orZero(idempotencyKey))
	return &model.TaskPayload{Task: t, Notices: notices}, err
}

func taskPayload(t *task.Task, err error) (*model.TaskPayload, error) {
	return &model.TaskPayload{Task: t}, err
}

func (r taskResolver) InitialPretasks(ctx context.Context, t *task.Task) ([]string, error) {
	return own(ctx, t, r.tasks.InitialPretasks)
}

func (taskResolver) TokenBudget(_ context.Context, t *task.Task) (*int64, error) {
	if t.TokenBudget == 0 {
		return nil, nil
	}
	return &t.TokenBudget, nil
}

func (taskResolver) Description(_ context.Context, t *task.Task) (*string, error) {
	return text.OrNil(t.Description), nil
}

func (taskResolver) Project(_ context.Context, t *task.Task) (*string, error) {
	return text.OrNil(t.Project), nil
}

func (r taskResolver) Bot(ctx context.Context, t *task.Task) (*account.Bot, error) {
	return loader.Load(ctx, t, func(t *task.Task) id.ID { return t.BotID }, r.accounts.NamedBots)
}

func (r taskResolver) AllowedActions(ctx context.Context, t *task.Task) ([]task.Action, error) {
	bot, err := r.Bot(ctx, t)
	if bot == nil {
		return nil, err
	}
	return t.AllowedActions(ctx, bot), err
}

func (r taskResolver) Creator(ctx context.Context, t *task.Task) (model.Actor, error) {
	return loader.Load(ctx, t, func(t *task.Task) id.ID { return t.CreatorID }, r.links.Actors)
}

func (r taskResolver) Document(ctx context.Context, t *task.Task) (*document.Document, error) {
	if err := t.OpenTo(ctx); err != nil {
		return nil, err
	}
	return loader.Load(ctx, t, func(t *task.Task) id.ID { return t.DocumentID }, r.tasks.Documents.Documents)
}

func (r taskResolver) CurrentExecution(ctx context.Context, t *task.Task) (*task.Execution, error) {
	return own(ctx, t, r.tasks.LatestOfTasks)
}

func (r taskResolver) Executions(ctx context.Context, t *task.Task, first int, after *keyset.Cursor) (*model.ExecutionConnection, error) {
	return ownPage(ctx, t, forward(first, after), r.tasks.ExecutionsOfTasks)
}

func (r taskResolver) Deliverables(
	ctx context.Context, t *task.Task, executionID *id.ID, first int, after *keyset.Cursor,
) (*model.DeliverableConnection, error) {
	return model.Connect(own(ctx, t, func(ctx context.Context, taskIDs []id.ID) (map[id.ID]*keyset.Page[task.File], error) {
		return r.tasks.DeliverablesOfTasks(ctx, taskIDs, orZero(executionID), forward(first, after))
	}))
}
