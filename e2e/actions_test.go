package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

var (
	started = []string{"ExecutionCreated", "TaskStatusChanged:IN_PROGRESS", "ExecutionDispatched"}
	stopped = []string{"ExecutionFinished:STOPPED", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:STOPPED"}
	edited  = []string{"TaskUpdated", "DocumentUpdated"}

	// startedOver is the restart of a task whose first prompt did not complete. That prompt is removed from the old
	// session's queue.
	startedOver = append([]string{"PretaskQueueChanged"}, started...)

	whenCompleted = map[string][]string{"RESTART": started, "EDIT": edited, "DELETE": {"SessionDeleted", "TaskDeleted"}}
	whenFinished  = map[string][]string{"RESTART": startedOver, "EDIT": edited, "DELETE": whenCompleted["DELETE"]}
)

// actionTable has a row for each status: how to get there, and the events of each action that it allows.
var actionTable = []struct {
	name, status string
	reach        func(w *world) (r *run, questionID string)
	allowed      map[string][]string
}{
	{
		"upcoming", "UPCOMING", func(w *world) (*run, string) { return w.upcoming(), "" },
		map[string][]string{"START": started, "EDIT": edited, "DELETE": {"TaskDeleted"}},
	},
	{
		"in progress", "IN_PROGRESS", answered,
		map[string][]string{"PAUSE": {"TaskStatusChanged:PAUSED"}, "STOP": stopped, "EDIT": edited, "MESSAGE": {"MessageAdded"}},
	},
	{
		"paused", "PAUSED", after(func(w *world, r *run) { w.pause(r) }),
		map[string][]string{"RESUME": {"TaskStatusChanged:IN_PROGRESS"}, "STOP": stopped, "EDIT": edited, "MESSAGE": {"MessageAdded"}},
	},
	{
		"paused with a question", "PAUSED",
		func(w *world) (*run, string) {
			r := w.running()
			w.pause(r)
			r.agent.Do(ask, vars{"input": vars{"executionId": r.execution, "prompt": "Go on?", "actions": yesOrNo}})
			return r, w.expect("InterventionRequested")[0].Get("interventionId").String()
		},
		map[string][]string{
			"RESUME": {"TaskStatusChanged:PENDING_ACTION"}, "STOP": append([]string{"InterventionExpired"}, stopped...),
			"EDIT": edited, "MESSAGE": {"MessageAdded"}, "RESOLVE": {"InterventionResolved"},
		},
	},
	{
		"pending action", "PENDING_ACTION",
		func(w *world) (*run, string) {
			r := w.running()
			return r, w.ask(r)
		},
		map[string][]string{
			"RESOLVE": {"InterventionResolved", "TaskStatusChanged:IN_PROGRESS"},
			"STOP":    append([]string{"InterventionExpired"}, stopped...), "MESSAGE": {"MessageAdded"},
		},
	},
	{"completed", "COMPLETED", after((*world).complete), whenCompleted},
	{"failed", "FAILED", after(func(w *world, r *run) {
		r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "FAILED"}})
		w.expect("ExecutionFinished:FAILED", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:FAILED", "TaskFailed")
	}), whenFinished},
	{"stopped", "STOPPED", after(func(w *world, r *run) { w.stop(r) }), whenFinished},
	{"timed out", "TIMEOUT", after(func(w *world, _ *run) {
		w.Clock.Advance(time.Minute)
		w.expect("ExecutionFinished:TIMEOUT", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:TIMEOUT", "TaskFailed")
	}), whenFinished},
}

// answered returns a running task with an answered question, so that RESOLVE has a question to refer to.
func answered(w *world) (*run, string) {
	r := w.running(vars{"timeoutSeconds": 60})
	questionID := w.ask(r)
	w.admin.Do(answer, vars{"id": questionID, "input": vars{"action": "yes"}})
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS")
	return r, questionID
}

func after(then func(*world, *run)) func(*world) (*run, string) {
	return func(w *world) (*run, string) {
		r, questionID := answered(w)
		then(w, r)
		return r, questionID
	}
}

func (w *world) pause(r *run) {
	w.t.Helper()
	w.control("pause", r).OK()
	w.expect("TaskStatusChanged:PAUSED")
}

func (w *world) stop(r *run) {
	w.t.Helper()
	w.control("stop", r).OK()
	w.expect(stopped...)
}

// attempt makes each of the calls that an action stands for.
func (w *world) attempt(action string, r *run, questionID string) []*apptest.Reply {
	switch action {
	case "EDIT":
		return []*apptest.Reply{
			w.admin.Try(`mutation($id: ID!) { updateTask(id: $id, input: {title: "Edited"}) { task { id } } }`, vars{"id": r.task}),
			w.admin.Try(`mutation($id: ID!) { updateDocument(id: $id, input: {content: "Edited"}) { document { id } } }`, vars{"id": r.document}),
		}
	case "DELETE":
		return []*apptest.Reply{w.admin.Try(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, vars{"id": r.task})}
	case "MESSAGE":
		return []*apptest.Reply{w.admin.Try(say, vars{"input": vars{"executionId": r.execution, "body": "Hello"}})}
	case "RESOLVE":
		return []*apptest.Reply{w.admin.Try(answer, vars{"id": questionID, "input": vars{"action": "no"}})}
	}
	return []*apptest.Reply{w.control(strings.ToLower(action), r)}
}

func (w *world) enumValues(name string) []string {
	return texts(w.admin.Do(`query($name: String!) { __type(name: $name) { enumValues { name } } }`, vars{"name": name}).Get("__type.enumValues.#.name"))
}

func TestActionTableHasEveryStatus(t *testing.T) {
	var statuses []string
	for _, row := range actionTable {
		statuses = append(statuses, row.status)
	}
	require.ElementsMatch(t, newWorld(t).enumValues("TaskStatus"), slices.Compact(statuses))
}

func TestActionTable(t *testing.T) {
	t.Parallel()
	for _, row := range actionTable {
		t.Run(row.name, func(t *testing.T) {
			w := newWorld(t)
			w.admin.Do(`mutation($id: ID!) { updateBot(id: $id, input: {maxConcurrency: 20}) { bot { id } } }`, vars{"id": w.bot.ID})
			r, questionID := row.reach(w)
			task := w.task(r, `status allowedActions`)
			require.Equal(t, row.status, task.Get("status").String())
			offered := texts(task.Get("allowedActions"))
			require.Len(t, offered, len(row.allowed))

			for _, action := range w.enumValues("TaskAction") {
				if _, allowed := row.allowed[action]; allowed {
					require.Contains(t, offered, action)
					continue
				}
				w.unchanged(func() {
					for _, reply := range w.attempt(action, r, questionID) {
						if r.execution == "" && (action == "MESSAGE" || action == "RESOLVE") {
							require.Equal(t, "NOT_FOUND", reply.Code(), "an upcoming task has no execution or question to name")
							continue
						}
						message := reply.Refused("CONFLICT", "")
						require.Contains(t, message, "is "+row.status, action)
						require.Contains(t, message, strings.Join(offered, ", "), action)
					}
				})
			}

			for _, action := range offered {
				r, questionID := row.reach(w)
				for _, reply := range w.attempt(action, r, questionID) {
					reply.OK()
				}
				w.expect(row.allowed[action]...)
			}
		})
	}
}

func TestOnlyThoseWhoMayActAreOfferedActions(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	for _, c := range []*apptest.Client{w.admin.NewMember("viewer@example.com", "VIEWER"), w.bot, r.agent} {
		require.JSONEq(t, `[]`, c.Do(`query($id: ID!) { task(id: $id) { allowedActions } }`, vars{"id": r.task}).Get("task.allowedActions").Raw)
	}
}
