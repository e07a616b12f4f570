package graph

import (
	"context"
	"time"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task/query"
)

func (r queryResolver) Report(ctx context.Context, since *time.Time) (*query.Report, error) {
	return r.tasks.Report(ctx, since)
}

func (r reportResolver) Attention(ctx context.Context, report *query.Report) ([]*query.Attention, error) {
	return r.tasks.Attention(ctx, report)
}

func (r reportResolver) Prompts(ctx context.Context, report *query.Report, first int, after *record.Cursor) (*model.SubtaskConnection, error) {
	return model.Connect(r.tasks.ReportPrompts(ctx, report, forward(first, after)))
}

func (r reportResolver) Totals(ctx context.Context, report *query.Report) (*query.ReportTotals, error) {
	return r.tasks.ReportTotals(ctx, report)
}

func (r attentionResolver) Task(ctx context.Context, a *query.Attention) (*engine.Task, error) {
	return loader.Load(ctx, a, func(a *query.Attention) id.ID { return a.TaskID }, r.tasks.Tasks)
}

func (r attentionResolver) Session(ctx context.Context, a *query.Attention) (*engine.Session, error) {
	return loader.Load(ctx, a, func(a *query.Attention) id.ID { return a.SessionID }, r.tasks.Sessions)
}

func (r attentionResolver) Execution(ctx context.Context, a *query.Attention) (*engine.Execution, error) {
	return loader.Load(ctx, a, func(a *query.Attention) id.ID { return a.ExecutionID }, r.tasks.Executions)
}

func (r attentionResolver) Intervention(ctx context.Context, a *query.Attention) (*engine.Intervention, error) {
	return loader.Load(ctx, a, func(a *query.Attention) id.ID { return a.InterventionID }, r.tasks.Interventions)
}

func (r attentionResolver) Bot(ctx context.Context, a *query.Attention) (*engine.Bot, error) {
	return loader.Load(ctx, a, func(a *query.Attention) id.ID { return a.BotID }, r.accounts.NamedBots)
}
