package graph

import (
	"context"
	"time"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/task"
)

func (r query) Execution(ctx context.Context, executionID id.ID) (*task.Execution, error) {
	return one(ctx, executionID, r.tasks.Executions)
}

func (r query) Usage(ctx context.Context, from, to time.Time, groupBy task.SpendGroup, timezone string) ([]*task.SpendRow, error) {
	return r.tasks.Spend(ctx, from, to, groupBy, timezone)
}

func (r executionResolver) Task(ctx context.Context, e *task.Execution) (*task.Task, error) {
	return loader.Load(ctx, e, func(e *task.Execution) id.ID { return e.TaskID }, r.tasks.Tasks)
}

func (r executionResolver) Bot(ctx context.Context, e *task.Execution) (*account.Bot, error) {
	return loader.Load(ctx, e, func(e *task.Execution) id.ID { return e.BotID }, r.accounts.NamedBots)
}

func (r executionResolver) Session(ctx context.Context, e *task.Execution) (*task.Session, error) {
	return loader.Load(ctx, e, func(e *task.Execution) id.ID { return e.SessionID }, r.tasks.Sessions)
}

func (r executionResolver) DocumentVersion(ctx context.Context, e *task.Execution) (*document.Version, error) {
	return loader.Load(ctx, e, func(e *task.Execution) id.ID { return e.DocumentVersionID }, r.tasks.Documents.Versions)
}

func (r executionResolver) WaitingFor(ctx context.Context, e *task.Execution) (*task.WaitReason, error) {
	wait, err := loader.LoadFor(ctx, e, (*task.Execution).Key, r.tasks.Waits)
	return text.OrNil(orZero(wait).Reason), err
}

func (r executionResolver) WaitingUntil(ctx context.Context, e *task.Execution) (*time.Time, error) {
	wait, err := loader.LoadFor(ctx, e, (*task.Execution).Key, r.tasks.Waits)
	return orZero(wait).Until, err
}

func (r executionResolver) RetryOf(ctx context.Context, e *task.Execution) (*task.Execution, error) {
	return loader.Load(ctx, e, func(e *task.Execution) id.ID { return e.RetryOfID }, r.tasks.Executions)
}

func (r executionResolver) Retry(ctx context.Context, e *task.Execution) (*task.Execution, error) {
	return own(ctx, e, r.tasks.RetriesOf)
}

func (r executionResolver) Prompt(ctx context.Context, e *task.Execution) (string, error) {
	return own(ctx, e, r.tasks.Prompts)
}

func (r executionResolver) Steps(ctx context.Context, e *task.Execution) ([]*task.Step, error) {
	return own(ctx, e, r.tasks.StepsOf)
}

func (r executionResolver) CurrentStep(ctx context.Context, e *task.Execution) (*task.Step, error) {
	steps, err := r.Steps(ctx, e)
	return task.CurrentStep(steps), err
}

func (r executionResolver) Deliverables(
	ctx context.Context, e *task.Execution, first int, after *keyset.Cursor,
) (*model.DeliverableConnection, error) {
	return ownPage(ctx, e, forward(first, after), r.tasks.DeliverablesOfExecutions)
}

func (executionResolver) Summary(_ context.Context, e *task.Execution) (*string, error) {
	return text.OrNil(e.Summary), nil
}

func (r executionResolver) Duration(_ context.Context, e *task.Execution) (*int, error) {
	return r.tasks.SecondsWorked(e), nil
}
