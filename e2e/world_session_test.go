package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
)

// This file has the world's helpers for sessions, queues and diffs.

const (
	openSession = `mutation($input: OpenSessionInput!) { openSession(input: $input) { session { id } } }`
	addPretask  = `mutation($input: AddPretaskInput!) { addPretask(input: $input) { pretask { id status } } }`
	sendPrompt  = `mutation($id: ID!, $content: String!, $key: String) {
		sendPrompt(sessionId: $id, content: $content, idempotencyKey: $key) { execution { id } message { id } } }`
	runNext     = `mutation($id: ID!, $key: String) { runNextPretask(sessionId: $id, idempotencyKey: $key) { session { id } } }`
	autoExecute = `mutation($id: ID!, $on: Boolean!) { setAutoExecute(sessionId: $id, enabled: $on) { session { id } } }`
	reorder     = `mutation($id: ID!, $ids: [ID!]!) { reorderPretasks(sessionId: $id, pretaskIds: $ids) { session { id } } }`
	editPretask = `mutation($id: ID!, $content: String!) { updatePretask(id: $id, content: $content) { pretask { id } } }`
	dropPretask = `mutation($id: ID!) { deletePretask(id: $id) { id } }`
	skipPretask = `mutation($id: ID!) { completePretask(id: $id) { pretask { isCompleted } } }`
	acknowledge = `mutation($id: ID!) { acknowledgeMessage(id: $id) { message { deliveredAt author { name } subtask { id } } } }`
	snapshot    = `mutation($input: ReportCheckpointInput!) { reportCheckpoint(input: $input) { checkpoint { id index } } }`
	revert      = `mutation($id: ID!, $key: String) { revertSubtask(id: $id, idempotencyKey: $key) { execution { id } } }`
)

var (
	firstPretaskStarted = []string{
		"TaskCreated", "ExecutionCreated", "PretaskStarted", "SessionUpdated", "TaskStatusChanged:IN_PROGRESS", "ExecutionDispatched",
	}
	nextPretaskStarted = []string{"ExecutionCreated", "PretaskStarted", "ExecutionDispatched"}
)

// instruct gives the world's bot standing instructions.
func (w *world) instruct(content string) {
	w.t.Helper()
	documentID := w.admin.Do(`{ bots { document { id } } }`).Get("bots.0.document.id").String()
	w.admin.Do(editDocument, vars{"id": documentID, "input": vars{"content": content}})
	w.expect("DocumentUpdated")
}

// open opens a session, which has no task yet. The input's botId is optional.
func (w *world) open(input ...vars) *run {
	w.t.Helper()
	opened := w.admin.Do(openSession, vars{"input": with(w.place(), input...)})
	w.expect("SessionUpdated")
	return &run{session: opened.Get("openSession.session.id").String()}
}

// queue adds pretasks that do not start.
func (w *world) queue(r *run, prompts ...string) (pretaskIDs []string) {
	w.t.Helper()
	for _, prompt := range prompts {
		added := w.admin.Do(addPretask, vars{"input": vars{"sessionId": r.session, "content": prompt}})
		pretaskIDs = append(pretaskIDs, added.Get("addPretask.pretask.id").String())
		w.expect("PretaskQueueChanged")
	}
	return pretaskIDs
}

// session reads fields of a run's session.
func (w *world) session(r *run, fields string) gjson.Result {
	w.t.Helper()
	return w.admin.Do(`query($id: ID!) { session(id: $id) {`+fields+`} }`, vars{"id": r.session}).Get("session")
}

// waiting returns the prompts in a session's queue.
func (w *world) waiting(r *run) []string {
	w.t.Helper()
	return texts(w.session(r, `pretasks { content }`).Get("pretasks.#.content"))
}

// latest returns the run of a session's latest execution.
func (w *world) latest(r *run) *run {
	w.t.Helper()
	s := w.session(r, `task { id document { id } } currentExecution { id }`)
	return &run{
		task: s.Get("task.id").String(), document: s.Get("task.document.id").String(),
		execution: s.Get("currentExecution.id").String(), session: r.session,
	}
}

// end finishes a claimed execution, and expects the events that follow its ExecutionFinished.
func (w *world) end(r *run, outcome string, then ...string) []gjson.Result {
	w.t.Helper()
	r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": outcome}})
	return w.expect(append([]string{"ExecutionFinished:" + outcome}, then...)...)
}

// write sends a message to a running session, and returns its id.
func (w *world) write(r *run, prompt string) string {
	w.t.Helper()
	w.admin.Do(sendPrompt, vars{"id": r.session, "content": prompt})
	return w.expect("MessageAdded")[0].Get("message.id").String()
}

// subtaskOf returns the id of the first subtask of a run's execution.
func (w *world) subtaskOf(r *run) string {
	w.t.Helper()
	return w.execution(r, `subtasks { nodes { id } }`).Get("subtasks.nodes.0.id").String()
}

// runner announces a runner of the world's bot, and returns its id.
func (w *world) runner(key string, projects ...string) string {
	w.t.Helper()
	return w.bot.Do(announce, vars{"key": key, "projects": append(slices.Clone(w.projects), projects...)}).Get("announceRunner.runner.id").String()
}

// onRunner has a runner claim the first execution of a session, which it then holds.
func (w *world) onRunner(runnerID string, r *run) *run {
	w.t.Helper()
	return w.claimAs(runnerID, r, "SessionUpdated")
}

// claimAs has a runner claim an execution, and expects the events that follow its SubtaskStarted.
func (w *world) claimAs(runnerID string, r *run, then ...string) *run {
	w.t.Helper()
	claimed := w.bot.Do(claim, vars{"input": vars{"executionId": r.execution, "runnerId": runnerID}}).Get("claimExecution")
	r.agent, r.checkKey = w.bot.As(claimed.Get("secret").String()), claimed.Get("checkKey").String()
	w.expect(append([]string{"ExecutionClaimed", "SubtaskStarted"}, then...)...)
	return r
}

// adding is the patch that adds a file of one line.
func adding(path, line string) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+%[2]s\n", path, line)
}

// tryCheckpoint reports the last checkpoint of a run's first subtask, with one patch for the given spans.
func (w *world) tryCheckpoint(r *run, input vars, patch string, spans ...string) *apptest.Reply {
	w.t.Helper()
	input = with(vars{"subtaskId": w.subtaskOf(r), "ref": "b", "last": true, "diffs": []vars{{"of": spans, "fromRef": "a", "patch": nil}}}, input)
	return r.agent.Upload(snapshot, vars{"input": input}, apptest.File{Variable: "input.diffs.0.patch", Name: "p", Content: strings.NewReader(patch)})
}

func (w *world) checkpoint(r *run, ref, patch string, spans ...string) {
	w.t.Helper()
	w.tryCheckpoint(r, vars{"ref": ref}, patch, spans...).OK()
	w.expect("CheckpointAdded")
}

// withDiff returns a completed run that a runner holds, and whose prompt has a diff.
func (w *world) withDiff(input ...vars) *run {
	w.t.Helper()
	r := w.onRunner(w.runner("props"), w.dispatched(input...))
	w.checkpoint(r, "b", adding("a.txt", "one"), "SUBTASK", "SESSION")
	w.complete(r)
	return r
}
