package mcp

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task/query"
)

var followTaskTool = newTool("follow_task", "Follow a task", reads,
	`Returns what has happened to a task since a cursor, and where it stands now. If nothing has, it waits for the next event. `+
		`Call it again with the cursor that it returns until the task has ended or needs a person: no event is missed or repeated.`,
	(*call).followTask)

// milestones are the events that follow_task returns. The others are not worth a model's turn.
var milestones = []eventlog.Type{
	engine.TaskStatusChanged, engine.TaskDeleted, engine.ExecutionClaimed, engine.ExecutionFinished, engine.StepUpdated, engine.DeliverableAdded,
	engine.InterventionRequested, engine.InterventionResolved, engine.InterventionExpired, engine.PretaskStarted, engine.HostBlocked,
}

type followTaskInput struct {
	onTask
	Cursor      record.Cursor `json:"cursor,omitempty" jsonschema:"From get_task or follow_task. Without it, from the task's start."`
	WaitSeconds *int          `json:"waitSeconds,omitempty" jsonschema:"How long to wait for an event, at most 50. By default 50 while the task runs, and else 0."`
}

type followResult struct {
	taskState
	Events  []eventView   `json:"events" jsonschema:"Up to 50, oldest first."`
	Cursor  record.Cursor `json:"cursor"`
	HasMore bool          `json:"hasMore" jsonschema:"Whether more events are there already."`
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
	for _, e := range found.Nodes {
		facts, err := query.FactsOf(e)
		if err != nil {
			return nil, err
		}
		n.Events = append(n.Events, eventView{e.Type, e.At.UTC(), cut(describe(facts), 2*lineText)})
	}
	t, run, err := c.findTask(ctx, in.TaskID)
	if err == nil {
		n.taskState, err = c.stateOf(ctx, t, run)
	}
	return n, err
}

// describe summarizes an event's facts in one line.
func describe(facts engine.Facts) string {
	parts := mapped(facts.Steps, func(s *engine.Step) string { return fmt.Sprintf("step %d is %s: %s", s.OrderIndex, s.Status, s.Title) })
	for _, fact := range []string{string(facts.Status), string(facts.InterventionID), string(facts.DeliverableID), facts.Content, facts.Host} {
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
