package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task/query"
	"github.com/errand/errand/internal/server/task/summary"
)

var followTaskTool = newTool("follow_task", "Follow a task", reads,
	`Returns what has happened to a task since a cursor, and where it stands now. If nothing has, it waits for the next event. `+
		`Call it again with the cursor that it returns until task.status says that it has ended or needs a person: no event is missed or repeated.`,
	(*call).followTask)

// milestones are the events that follow_task returns. The others are not worth a model's turn.
var milestones = []eventlog.Type{
	engine.TaskStatusChanged, engine.TaskDeleted, engine.ExecutionClaimed, engine.ExecutionFinished, engine.StepUpdated, engine.DeliverableAdded,
	engine.InterventionRequested, engine.InterventionResolved, engine.InterventionExpired, engine.PretaskStarted, engine.HostBlocked,
	engine.ChecksFailed, engine.ExecutionStalled, engine.QueueHeld, engine.BotHeld, engine.PullRequestUpdated, engine.ReviewClosed,
}

type followTaskInput struct {
	onTask
	Cursor      record.Cursor `json:"cursor,omitempty" jsonschema:"From get_task or follow_task. Without it, from the task's start."`
	WaitSeconds *int          `json:"waitSeconds,omitempty" jsonschema:"How long to wait for an event, at most 50. By default 50 while the task runs, and else 0."`
}

type followResult struct {
	taskState
	Events  []eventView      `json:"events" jsonschema:"Up to 50, oldest first."`
	Prompts []summary.Prompt `json:"prompts,omitempty" jsonschema:"Where the prompts stand whose executions finished in these events."`
	Cursor  record.Cursor    `json:"cursor"`
	HasMore bool             `json:"hasMore" jsonschema:"Whether more events are there already."`
}

type eventView struct {
	Type   eventlog.Type `json:"type"`
	At     time.Time     `json:"at"`
	Detail string        `json:"detail,omitempty"`
}

func (c *call) followTask(ctx context.Context, in followTaskInput) (*followResult, error) {
	_, run, err := c.findTask(ctx, in.TaskID)
	if err != nil {
		return nil, err
	}
	var wait time.Duration
	if run != nil && run.CompletedAt == nil {
		wait = maxWait
	}
	var found *keyset.Page[eventlog.Event]
	filter := eventlog.Filter{TaskID: in.TaskID, Types: milestones}
	err = c.await(ctx, waitDuration(in.WaitSeconds, wait), filter, func() (done bool, err error) {
		found, err = c.Events.Page(ctx, filter, keyset.Request{Size: manyItems, After: in.Cursor})
		return err == nil && len(found.Nodes) > 0, err
	})
	if coded := fault.From(err); err != nil && coded.Field == "after" {
		err = fault.New(coded.Code, "cursor", "is wrong or too old; take a new one from get_task")
	}
	if err != nil {
		return nil, err
	}
	n := &followResult{Events: []eventView{}, Cursor: found.Info.EndCursor, HasMore: found.Info.HasNextPage}
	var finished []id.ID
	for _, e := range found.Nodes {
		facts, err := query.FactsOf(e)
		if err != nil {
			return nil, err
		}
		n.Events = append(n.Events, eventView{e.Type, e.At.UTC(), cut(describe(facts), 2*lineText)})
		if e.Type == engine.ExecutionFinished {
			finished = append(finished, e.ExecutionID)
		}
	}
	if n.Prompts, err = c.promptsOf(ctx, finished); err != nil {
		return nil, err
	}
	t, run, err := c.findTask(ctx, in.TaskID)
	if err == nil {
		n.taskState, err = c.stateOf(ctx, t, run)
	}
	return n, err
}

// promptsOf summarizes the prompts that executions worked on, each once. For a fix, that is the prompt which it continues.
// A landing has none, so its fix stands for itself.
func (c *call) promptsOf(ctx context.Context, executionIDs []id.ID) ([]summary.Prompt, error) {
	if len(executionIDs) == 0 {
		return nil, nil
	}
	executions, err := c.Tasks.Executions(ctx, executionIDs)
	if err != nil {
		return nil, err
	}
	var promptIDs, subtaskIDs []id.ID
	for _, executionID := range executionIDs {
		if e := executions[executionID]; e != nil && e.Landing == nil {
			promptIDs = append(promptIDs, cmp.Or(e.CheckedID, e.ID))
		} else if e != nil && !e.IsLanding() {
			promptIDs = append(promptIDs, e.ID)
		}
	}
	if executions, err = c.Tasks.Executions(ctx, promptIDs); err != nil {
		return nil, err
	}
	for _, promptID := range promptIDs {
		if e := executions[promptID]; e != nil && !slices.Contains(subtaskIDs, e.SubtaskID) {
			subtaskIDs = append(subtaskIDs, e.SubtaskID)
		}
	}
	found, err := c.Tasks.Subtasks(ctx, subtaskIDs)
	if err != nil {
		return nil, err
	}
	subtasks := mapped(subtaskIDs, func(subtaskID id.ID) *engine.Subtask { return found[subtaskID] })
	return summary.Prompts(ctx, c.Tasks, slices.DeleteFunc(subtasks, func(s *engine.Subtask) bool { return s == nil }))
}

var afterFailedChecks = map[engine.CheckFailureAction]string{
	engine.ThenFix:  "the bot gets a fix prompt, so keep following",
	engine.ThenUndo: "the prompt is being undone, so keep following",
	engine.ThenHold: "the queue is held until retry_prompt or skip_prompt",
}

// describe summarizes an event's facts in one line.
func describe(facts engine.Facts) string {
	parts := mapped(facts.Steps, func(s *engine.Step) string { return fmt.Sprintf("step %d is %s: %s", s.OrderIndex, s.Status, s.Title) })
	if facts.Error.IsFromChecks() {
		// Such an execution is FAILED even when a fix follows, and a model would take that word for the end.
		return facts.Error.Message + "; " + cmp.Or(afterFailedChecks[facts.Next], "the ChecksFailed event says what follows")
	}
	if e := facts.Error; facts.Status != "" && e.IsFixableLanding() {
		return "not landed; if task.status is IN_PROGRESS, the bot has a fix prompt, so keep following; " + e.Message
	}
	if !facts.Until.IsZero() {
		parts = append(parts, "until "+facts.Until.UTC().Format(time.RFC3339))
	}
	for _, fact := range []string{
		string(facts.Status), string(facts.InterventionID), string(facts.DeliverableID), facts.Content, facts.Host, string(facts.HoldReason), facts.Description,
		string(facts.Review),
	} {
		if fact != "" {
			parts = append(parts, fact)
		}
	}
	if facts.WillRetry {
		parts = append(parts, "will be retried")
	}
	if facts.Error != nil {
		parts = append(parts, facts.Error.Message)
	}
	return strings.Join(parts, "; ")
}
