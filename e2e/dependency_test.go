package e2e

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const setAfter = `mutation($id: ID!, $after: [ID!]) { updateTask(id: $id, input: {after: $after}) { task { after } } }`

// dependent starts a task that waits for others, which must not need a person.
func (w *world) dependent(taskIDs ...string) *run {
	w.t.Helper()
	r := runOf(w.admin.Do(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "Next", "start": true, "after": taskIDs}}).Get("createTask.task"))
	w.expect("TaskCreated", "ExecutionCreated", "TaskStatusChanged:IN_PROGRESS")
	return r
}

func (w *world) blockedMessage() string {
	return w.admin.Do(`{ report { attention { kind message } } }`).Get(`report.attention.#(kind=="BLOCKED").message`).Str
}

func TestADependentIsDispatchedWhenItsTaskCompletes(t *testing.T) {
	w := newWorld(t)
	w.admin.Do(`mutation($id: ID!) { updateBot(id: $id, input: {maxConcurrency: 5}) { __typename } }`, vars{"id": w.bot.ID})
	first := w.running()
	second := w.dependent(first.task)
	require.Equal(t, "DEPENDENCY", w.execution(second, "waitingFor").Get("waitingFor").Str)

	// Work that came later does not wait behind it.
	later := w.dispatched()
	require.Equal(t, []string{later.execution}, texts(w.bot.Do(`{ pendingExecutions { id } }`).Get("pendingExecutions.#.id")))
	require.Equal(t, later.execution, w.bot.Do(claim, vars{"input": vars{}}).Get("claimExecution.execution.id").Str)
	w.expect("ExecutionClaimed", "SubtaskStarted")

	first.agent.Do(finish, vars{"input": vars{"executionId": first.execution, "outcome": "COMPLETED"}})
	w.expect("ExecutionFinished:COMPLETED", "TaskStatusChanged:COMPLETED", "ExecutionDispatched")
	w.complete(w.claim(w.bot, second))
}

func TestADependentAsksWhenItsTaskIsStoppedAndThenDeleted(t *testing.T) {
	w := newWorld(t)
	first := w.dispatched(vars{"title": "First"})
	second := w.dependent(first.task)
	pending := func() (questionID, prompt string) {
		q := w.execution(second, "interventions(status: PENDING) { nodes { id kind prompt details } }").Get("interventions.nodes.0")
		require.Equal(t, []string{"DEPENDENCY", first.task}, []string{q.Get("kind").Str, q.Get("details.taskId").Str})
		return q.Get("id").Str, q.Get("prompt").Str
	}

	w.control("stop", first).OK()
	require.Contains(t, labels(w.take(len(stopped)+2)), "InterventionRequested")
	questionID, prompt := pending()
	require.Contains(t, prompt, "“First” ("+first.task+"), which was stopped")
	w.admin.Do(answer, vars{"id": questionID, "input": vars{"action": "wait"}})
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS")
	require.Contains(t, w.blockedMessage(), "It keeps waiting for "+first.task)

	w.admin.Do(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, vars{"id": first.task})
	w.expect("SessionDeleted", "TaskDeleted", "InterventionRequested", "TaskStatusChanged:PENDING_ACTION")
	require.Empty(t, w.blockedMessage())
	questionID, prompt = pending()
	require.Contains(t, prompt, "was deleted")
	w.admin.Do(answer, vars{"id": questionID, "input": vars{"action": "continue"}})
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS", "ExecutionDispatched")
}

func TestTwoEditsCannotCloseACycleTogether(t *testing.T) {
	w := newWorld(t)
	for range 10 {
		pair, replies := []*run{w.upcoming(), w.upcoming()}, make([]*apptest.Reply, 2)
		var editors sync.WaitGroup
		for i := range pair {
			editors.Go(func() { replies[i] = w.admin.Try(setAfter, vars{"id": pair[i].task, "after": pair[1-i].task}) })
		}
		editors.Wait()
		w.expect("TaskUpdated")
		loser := replies[len(w.task(pair[0], "after").Get("after").Array())]
		loser.Refused("INVALID_INPUT", "after")
	}
}

func TestADependencyGraphHasAllConnectedTasksAndNoOthers(t *testing.T) {
	w := newWorld(t)
	root, other := w.upcoming(), w.upcoming()
	left, right := w.upcoming(vars{"after": root.task}), w.upcoming(vars{"after": root.task})
	last := w.upcoming(vars{"after": []string{left.task, right.task}})
	graph := func(r *run, field string) []string { return texts(w.task(r, "g: "+field+" { id }").Get("g.#.id")) }

	require.Equal(t, []string{root.task, left.task, right.task, last.task}, graph(left, "dependencyGraph"))
	require.Equal(t, []string{root.task, left.task, last.task}, graph(left, "dependencyGraph(first: 3)"))
	require.Equal(t, []string{other.task}, graph(other, "dependencyGraph"))
	require.Empty(t, w.bot.Do(`query($id: ID!) { task(id: $id) { dependencyGraph { id } } }`, vars{"id": left.task}).Get("task.dependencyGraph").Array())
	w.admin.Try(setAfter, vars{"id": root.task, "after": last.task}).Refused("INVALID_INPUT", "after")
}
