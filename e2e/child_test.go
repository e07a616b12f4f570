package e2e

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	createChild = `mutation($input: CreateChildTaskInput!) { createChildTask(input: $input) { child { id } } }`
	verdict     = `mutation($input: SubmitVerdictInput!) { submitVerdict(input: $input) { execution { id } } }`
)

var childCreated = []string{"SessionUpdated", "TaskCreated", "ExecutionCreated", "TaskStatusChanged:IN_PROGRESS"}

// takeUntilDispatched skips the events up to the next dispatch.
func (w *world) takeUntilDispatched() {
	w.t.Helper()
	for !slices.Contains(labels(w.take(1)), "ExecutionDispatched") { //nolint:revive // The condition does the work.
	}
}

// withChild returns a parent that waits, and its child, which is running.
func (w *world) withChild() (parent, child *run) {
	w.t.Helper()
	parent = w.running(vars{"maxChildren": 2})
	childID := parent.agent.Do(createChild, vars{"input": vars{"executionId": parent.execution, "title": "Part", "instructions": "Do a part"}}).Get("createChildTask.child.id").Str
	w.expect(childCreated...)
	parent.agent.Do(finish, vars{"input": vars{"executionId": parent.execution, "outcome": "COMPLETED"}})
	w.expect("ExecutionFinished:COMPLETED", "ExecutionCreated", "ExecutionDispatched")
	return parent, w.claim(w.bot, runOf(w.task(&run{task: childID}, taskFields)))
}

// reviewing has the world's bot claim the review of another bot's work, and returns that work too.
func (w *world) reviewing() (work, review *run) {
	w.t.Helper()
	reviewer := w.bot
	w.bot = w.admin.NewBot(strings.ToLower(rand.Text()))
	work = w.running(vars{"reviewerId": reviewer.ID})
	w.checkpoint(work, "b", adding("a.txt", "one"), "SUBTASK", "SESSION")
	work.agent.Do(finish, vars{"input": vars{"executionId": work.execution, "outcome": "COMPLETED"}})
	w.takeUntilDispatched()
	w.bot = reviewer
	return work, w.claim(reviewer, runOf(w.task(work, `currentExecution { session { secondOpinion { task {`+taskFields+`} } } }`).Get("currentExecution.session.secondOpinion.task")))
}

func TestAParentReadsItsChildsResultAndDiffButCannotActForIt(t *testing.T) {
	w := newWorld(t)
	parent, child := w.withChild()
	require.Equal(t, "CHILDREN", w.task(parent, `currentExecution { waitingFor }`).Get("currentExecution.waitingFor").Str)
	require.JSONEq(t, `{"parent": {"id": "`+parent.task+`"}, "creator": {"id": "`+w.admin.ID+`"}, "mayCreateChildren": false}`,
		w.task(child, `parent { id } creator { id } mayCreateChildren`).Raw)
	child.agent.Try(createChild, vars{"input": vars{"executionId": child.execution, "title": "More", "instructions": "More"}}).Refused("FORBIDDEN", "")
	parent.agent.Try(finish, vars{"input": vars{"executionId": child.execution, "outcome": "COMPLETED"}}).Refused("NOT_FOUND", "executionId")

	w.checkpoint(child, "b", adding("a.txt", "one"), "SUBTASK", "SESSION")
	child.agent.Do(finish, vars{"input": vars{"executionId": child.execution, "outcome": "COMPLETED", "summary": "Added a.txt"}})
	w.expect("ExecutionFinished:COMPLETED", "TaskStatusChanged:COMPLETED", "ExecutionDispatched")
	woken := w.claim(w.bot, runOf(w.task(parent, taskFields)))
	read := woken.agent.Do(`query($id: ID!, $child: ID!) {
		execution(id: $id) { prompt session { children { status reply diff { files { nodes { path } } } } } } task(id: $child) { id } }`,
		vars{"id": woken.execution, "child": child.task})
	require.Contains(t, read.Get("execution.prompt").Str, "    Added a.txt")
	require.JSONEq(t, `[{"status": "COMPLETED", "reply": "Added a.txt", "diff": {"files": {"nodes": [{"path": "a.txt"}]}}}]`, read.Get("execution.session.children").Raw)
	require.Nil(t, read.Get("task").Value())
}

func TestAReviewerReadsOnlyTheDiffAndOnlyWhileItsVerdictIsAwaited(t *testing.T) {
	w := newWorld(t)
	work, review := w.reviewing()
	read := func() gjson.Result {
		return review.agent.Do(`query($id: ID!) { execution(id: $id) { task { parent { id } } session { reviewedDiff { files { nodes { path } } } } } }`, vars{"id": review.execution}).Get("execution")
	}
	require.JSONEq(t, `{"task": {"parent": null}, "session": {"reviewedDiff": {"files": {"nodes": [{"path": "a.txt"}]}}}}`, read().Raw)
	comment := func(path string) *apptest.Reply {
		return review.agent.Try(verdict, vars{"input": vars{"executionId": review.execution, "approve": false, "comments": []vars{{"path": path, "line": 1, "body": "Say two"}}}})
	}
	comment("b.txt").Refused("INVALID_INPUT", "path")
	comment("a.txt").OK()
	review.agent.Do(finish, vars{"input": vars{"executionId": review.execution, "outcome": "COMPLETED"}})
	w.takeUntilDispatched()
	require.Regexp(t, `(?s)^Address a review.*On "a.txt", line 1.*        one.*    Say two$`, w.task(work, `currentExecution { prompt }`).Get("currentExecution.prompt").Str)
	require.Nil(t, read().Get("session.reviewedDiff").Value())
}
