package summary

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task"
	"github.com/errand/errand/internal/server/task/query"
)

// Report is what needs a person, and how each prompt of a period went.
type Report struct {
	Since          time.Time        `json:"since"`
	Attention      []Attention      `json:"attention" jsonschema:"What needs a person, the most urgent first."`
	AttentionCount int              `json:"attentionCount" jsonschema:"With those that are not listed."`
	ReviewCount    int              `json:"reviewCount" jsonschema:"How many of that count are work that is ready for review, and no problem."`
	Totals         Totals           `json:"totals"`
	Prompts        []ReportedPrompt `json:"prompts" jsonschema:"Oldest first."`
	NextCursor     record.Cursor    `json:"nextCursor,omitempty" jsonschema:"Present if there are more prompts."`
}

// Attention is one thing that needs a person.
type Attention struct {
	Kind      query.AttentionKind `json:"kind"`
	Message   string              `json:"message"`
	Count     int                 `json:"count" jsonschema:"How many waiting executions it stands for."`
	TaskID    id.ID               `json:"taskId,omitempty"`
	SessionID id.ID               `json:"sessionId,omitempty"`
	Title     string              `json:"title,omitempty"`
	Since     time.Time           `json:"since"`
	Until     *time.Time          `json:"until,omitempty"`
}

// Totals counts a period's prompts by their result, and sums what was used.
type Totals struct {
	Prompts            int      `json:"prompts"`
	Running            int      `json:"running"`
	Passed             int      `json:"passed"`
	Unchecked          int      `json:"unchecked"`
	AlreadyFailing     int      `json:"alreadyFailing"`
	Fixed              int      `json:"fixed"`
	Undone             int      `json:"undone"`
	Failed             int      `json:"failed"`
	Stopped            int      `json:"stopped"`
	TokenUsage         int64    `json:"tokenUsage"`
	CostUSD            *float64 `json:"costUsd,omitempty" jsonschema:"Absent if no agent reported a cost."`
	UnpricedExecutions int      `json:"unpricedExecutions" jsonschema:"Those that reported no cost, and so are missing from costUsd."`
}

// ReportedPrompt is a prompt with its task.
type ReportedPrompt struct {
	TaskID id.ID  `json:"taskId"`
	Title  string `json:"title"`
	Prompt
}

// ReadReport summarizes the report of the caller's workspace since a time, by default for the last day. It lists one
// page of the prompts, and at most as many things that need a person.
func ReadReport(ctx context.Context, tasks *task.Service, since *time.Time, page keyset.Request) (*Report, error) {
	period, err := tasks.Report(ctx, since)
	if err != nil {
		return nil, err
	}
	attention, attentionErr := tasks.Attention(ctx, period)
	t, totalsErr := tasks.ReportTotals(ctx, period)
	subtasks, err := tasks.ReportPrompts(ctx, period, page)
	if err = fault.First(attentionErr, totalsErr, err); err != nil {
		return nil, err
	}
	prompts, err := Prompts(ctx, tasks, subtasks.Nodes)
	if err != nil {
		return nil, err
	}
	r := &Report{
		Since: period.Since.UTC(), Attention: []Attention{}, AttentionCount: len(attention), Prompts: []ReportedPrompt{},
		Totals: Totals{
			Prompts: t.Prompts, Running: t.Running, Passed: t.Passed, Unchecked: t.Unchecked, AlreadyFailing: t.AlreadyFailing,
			Fixed: t.Fixed, Undone: t.Undone, Failed: t.Failed, Stopped: t.Stopped,
			TokenUsage: t.TokenUsage, CostUSD: t.CostUSD, UnpricedExecutions: t.UnpricedExecutions,
		},
	}
	for _, a := range attention {
		if a.Kind == "REVIEW" {
			r.ReviewCount++
		}
	}
	for _, a := range first(attention, page.Size) {
		r.Attention = append(r.Attention, Attention{
			Kind: a.Kind, Message: cut(a.Message, maxReply), Count: a.Count, TaskID: a.TaskID, SessionID: a.SessionID, Since: a.Since.UTC(), Until: a.Until,
		})
	}
	for _, p := range prompts {
		r.Prompts = append(r.Prompts, ReportedPrompt{TaskID: p.TaskID, Prompt: p})
	}
	if subtasks.Info.HasNextPage {
		r.NextCursor = subtasks.Info.EndCursor
	}
	return r, r.addTitles(ctx, tasks)
}

func (r *Report) addTitles(ctx context.Context, tasks *task.Service) error {
	var taskIDs []id.ID
	for _, a := range r.Attention {
		taskIDs = append(taskIDs, a.TaskID)
	}
	for _, p := range r.Prompts {
		taskIDs = append(taskIDs, p.TaskID)
	}
	if len(taskIDs) == 0 {
		return nil
	}
	found, err := tasks.Tasks(ctx, taskIDs)
	for i, a := range r.Attention {
		r.Attention[i].Title = titleOf(found[a.TaskID])
	}
	for i, p := range r.Prompts {
		r.Prompts[i].Title = titleOf(found[p.TaskID])
	}
	return err
}

func titleOf(t *engine.Task) string {
	if t == nil {
		return ""
	}
	return cut(t.Title, maxLine)
}
