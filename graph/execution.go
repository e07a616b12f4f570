package graph

import (
	"context"
	"time"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task/query"
)

func (r queryResolver) Execution(ctx context.Context, executionID id.ID) (*engine.Execution, error) {
	return loadOne(ctx, executionID, r.tasks.Executions)
}

func (r queryResolver) Executions(
	ctx context.Context, filter *query.ExecutionFilter, direction model.SortDirection, first int, after *record.Cursor,
) (*model.ExecutionConnection, error) {
	return model.Connect(r.tasks.ListExecutions(ctx, orZero(filter), toward(direction, first, after)))
}

func (r queryResolver) Usage(ctx context.Context, from, to time.Time, groupBy query.SpendGroup, timezone string) ([]*query.SpendRow, error) {
	return r.tasks.Spend(ctx, from, to, groupBy, timezone)
}

func (r executionResolver) Task(ctx context.Context, e *engine.Execution) (*engine.Task, error) {
	return loader.Load(ctx, e, func(e *engine.Execution) id.ID { return e.TaskID }, r.tasks.Tasks)
}

func (r executionResolver) Bot(ctx context.Context, e *engine.Execution) (*engine.Bot, error) {
	return loader.Load(ctx, e, func(e *engine.Execution) id.ID { return e.BotID }, r.accounts.NamedBots)
}

func (r executionResolver) Session(ctx context.Context, e *engine.Execution) (*engine.Session, error) {
	return loader.Load(ctx, e, func(e *engine.Execution) id.ID { return e.SessionID }, r.tasks.Sessions)
}

func (r executionResolver) DocumentVersion(ctx context.Context, e *engine.Execution) (*document.Version, error) {
	return loader.Load(ctx, e, func(e *engine.Execution) id.ID { return e.DocumentVersionID }, r.tasks.Documents.Versions)
}

func (r executionResolver) WaitingFor(ctx context.Context, e *engine.Execution) (*engine.WaitReason, error) {
	wait, err := loader.LoadFor(ctx, e, (*engine.Execution).Key, r.tasks.Waits)
	return text.OrNil(orZero(wait).Reason), err
}

func (r executionResolver) WaitingUntil(ctx context.Context, e *engine.Execution) (*time.Time, error) {
	wait, err := loader.LoadFor(ctx, e, (*engine.Execution).Key, r.tasks.Waits)
	return orZero(wait).Until, err
}

func (r executionResolver) RetryOf(ctx context.Context, e *engine.Execution) (*engine.Execution, error) {
	return loader.Load(ctx, e, func(e *engine.Execution) id.ID { return e.RetryOfID }, r.tasks.Executions)
}

func (r executionResolver) Retry(ctx context.Context, e *engine.Execution) (*engine.Execution, error) {
	return loadByParent(ctx, e, r.tasks.RetriesOf)
}

func (r executionResolver) Prompt(ctx context.Context, e *engine.Execution) (string, error) {
	return loadByParent(ctx, e, r.tasks.Prompts)
}

func (r executionResolver) Steps(ctx context.Context, e *engine.Execution) ([]*engine.Step, error) {
	return loadByParent(ctx, e, r.tasks.StepsOf)
}

func (r executionResolver) CurrentStep(ctx context.Context, e *engine.Execution) (*engine.Step, error) {
	steps, err := r.Steps(ctx, e)
	return engine.CurrentStep(steps), err
}

func (r executionResolver) Deliverables(
	ctx context.Context, e *engine.Execution, first int, after *record.Cursor,
) (*model.DeliverableConnection, error) {
	return loadPageByParent(ctx, e, forward(first, after), r.tasks.DeliverablesOfExecutions)
}

func (executionResolver) Summary(_ context.Context, e *engine.Execution) (*string, error) {
	return text.OrNil(e.Summary), nil
}

func (r executionResolver) Duration(_ context.Context, e *engine.Execution) (*int, error) {
	return r.tasks.SecondsWorked(e), nil
}
