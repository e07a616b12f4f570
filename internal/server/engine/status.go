package engine

import (
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
)

// Status is where an execution stands. A task has that of its latest execution, with the exceptions in deriveTask.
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

// AllowedActions returns what a member may do to the task now.
func (t *Task) AllowedActions(bot *Bot) []Action {
	return slices.DeleteFunc(t.actions(), func(a Action) bool {
		return bot.ArchivedAt != nil && (a == ActionStart || a == ActionRestart)
	})
}

func (t *Task) actions() []Action {
	actions := slices.DeleteFunc(slices.Clone(actionTable[t.Status]), func(a Action) bool {
		return a == ActionResolve && t.OpenQuestions == 0
	})
	if t.Status == PendingAction && t.AwaitsTasks { // Naming another task to wait for is one way to settle the question.
		actions = append(actions, ActionEdit)
	}
	return actions
}

// Allow refuses an action that the table does not offer.
func (t *Task) Allow(action Action) error {
	if slices.Contains(t.actions(), action) {
		return nil
	}
	return fault.Conflict("cannot %s a task that is %s", strings.ToLower(string(action)), t.describeStatus())
}

// describeStatus names the task's status and what it allows.
func (t *Task) describeStatus() string {
	var names []string
	for _, a := range t.actions() {
		names = append(names, string(a))
	}
	return string(t.Status) + ", which allows " + strings.Join(names, ", ")
}
