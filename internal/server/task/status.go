package task

import (
	"context"
	"slices"
	"strings"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/schema"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
)

// Status is where an execution stands. A task has that of its latest execution.
type Status string

// The statuses.
const (
	Upcoming      Status = "UPCOMING"
	InProgress    Status = "IN_PROGRESS"
	Paused        Status = "PAUSED"
	PendingAction Status = "PENDING_ACTION"
	Completed     Status = "COMPLETED"
	Failed        Status = "FAILED"
	Stopped       Status = "STOPPED"
	TimedOut      Status = "TIMEOUT"
)

// Group is a set of statuses, as a list shows them.
type Group string

// The groups.
const (
	GroupInProgress Group = "IN_PROGRESS"
	GroupUpcoming   Group = "UPCOMING"
	GroupFinished   Group = "FINISHED"
)

// condition is true, in SQL, of the tasks in the group.
func (g Group) condition() schema.QueryAppender {
	finished := bun.List([]Status{Completed, Failed, Stopped, TimedOut})
	switch g {
	case GroupInProgress:
		return bun.SafeQuery("status IN (?)", bun.List([]Status{InProgress, Paused, PendingAction}))
	case GroupUpcoming:
		return bun.SafeQuery("status = ? OR next_run_at IS NOT NULL AND status IN (?)", Upcoming, finished)
	default:
		return bun.SafeQuery("status IN (?)", finished)
	}
}

// Action is something that a person does to a task.
type Action string

// The actions.
const (
	ActionStart   Action = "START"
	ActionEdit    Action = "EDIT"
	ActionDelete  Action = "DELETE"
	ActionPause   Action = "PAUSE"
	ActionResume  Action = "RESUME"
	ActionStop    Action = "STOP"
	ActionRestart Action = "RESTART"
	ActionMessage Action = "MESSAGE"
	ActionResolve Action = "RESOLVE"
)

// actionTable says what a person may do in each status. It both guards the actions and lists them.
var actionTable = map[Status][]Action{
	Upcoming:      {ActionStart, ActionEdit, ActionDelete},
	InProgress:    {ActionPause, ActionStop, ActionEdit, ActionMessage},
	Paused:        {ActionResume, ActionStop, ActionEdit, ActionMessage, ActionResolve},
	PendingAction: {ActionResolve, ActionStop, ActionMessage},
	Completed:     {ActionRestart, ActionEdit, ActionDelete},
	Failed:        {ActionRestart, ActionEdit, ActionDelete},
	Stopped:       {ActionRestart, ActionEdit, ActionDelete},
	TimedOut:      {ActionRestart, ActionEdit, ActionDelete},
}

// controller is the least role that may take an action.
const controller = auth.Member

// AllowedActions returns what the caller may do now to the task, whose bot is given.
func (t *Task) AllowedActions(ctx context.Context, bot *account.Bot) []Action {
	if _, err := auth.Person(ctx, controller); err != nil {
		return nil
	}
	return slices.DeleteFunc(t.actions(), func(a Action) bool {
		return bot.ArchivedAt != nil && (a == ActionStart || a == ActionRestart)
	})
}

func (t *Task) actions() []Action {
	return slices.DeleteFunc(slices.Clone(actionTable[t.Status]), func(a Action) bool {
		return a == ActionResolve && t.OpenQuestions == 0
	})
}

// allow refuses an action that the table does not offer.
func (t *Task) allow(action Action) error {
	if slices.Contains(t.actions(), action) {
		return nil
	}
	return fault.Conflict("cannot %s a task that is %s", strings.ToLower(string(action)), t.standing())
}

// standing names the task's status and what it allows.
func (t *Task) standing() string {
	var names []string
	for _, a := range t.actions() {
		names = append(names, string(a))
	}
	return string(t.Status) + ", which allows " + strings.Join(names, ", ")
}
