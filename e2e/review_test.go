package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
)

const addComment = `mutation($input: AddCommentInput!) { addComment(input: $input) { comment { id path code } } }`

func (w *world) land(r *run, input vars) *apptest.Reply {
	return w.admin.Try(`mutation($input: LandSessionInput!) { landSession(input: $input) { execution { id } } }`, vars{"input": with(vars{"sessionId": r.session}, input)})
}

func (w *world) sessionFields(r *run, fields string) gjson.Result {
	return w.admin.Do(`query($id: ID!) { session(id: $id) { `+fields+` } }`, vars{"id": r.session}).Get("session")
}

// answerFileRequests plays a runner whose every file has the same text, until the test ends.
func (w *world) answerFileRequests(runnerID, text string) {
	ctx, stop := context.WithCancel(context.Background())
	var answering sync.WaitGroup
	answering.Go(func() {
		for ticks := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-ticks {
			reply := w.bot.Try(`query($id: ID!) { fileRequests(runnerId: $id) { id } }`, vars{"id": runnerID})
			for _, requestID := range texts(gjson.Get(reply.Body, "data.fileRequests.#.id")) {
				w.bot.Try(`mutation($id: ID!, $text: String) { answerFileRequest(id: $id, text: $text) { id } }`, vars{"id": requestID, "text": text})
			}
		}
	})
	w.t.Cleanup(func() {
		stop()
		answering.Wait()
	})
}

func editing(path, hunks string) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n%[2]s", path, hunks)
}

func TestCommentsBecomeOnePromptWithTheirCode(t *testing.T) {
	w := newWorld(t)
	r := w.onRunner(w.runner("props"), w.dispatched())
	w.checkpoint(r, "b", editing("src/cart.go", "@@ -4,3 +4,3 @@\n func total() {\n-\treturn 1\n+\treturn 2\n }\n")+adding("test/cart.go", "one"), "SUBTASK", "SESSION")
	w.complete(r)
	comment := func(c *apptest.Client, input vars) *apptest.Reply {
		return c.Try(addComment, vars{"input": with(vars{"sessionId": r.session, "path": "src/cart.go", "line": 5, "body": "Why 2?"}, input)})
	}
	assert.Contains(t, comment(w.admin, vars{"path": "cart.go"}).Refused("INVALID_INPUT", "path"), "matches several files")
	comment(w.admin, vars{"path": "other.go"}).Refused("INVALID_INPUT", "path")
	comment(w.admin, vars{"line": 0}).Refused("INVALID_INPUT", "line")
	comment(w.admin, vars{"line": 1, "side": "OLD"}).Refused("INVALID_INPUT", "line")
	comment(w.admin, vars{"body": " "}).Refused("INVALID_INPUT", "body")
	comment(w.admin, vars{"body": strings.Repeat("x", 17<<10)}).Refused("LIMIT_EXCEEDED", "body")
	comment(w.admin, vars{"fromRef": "a", "toRef": "gone"}).Refused("CONFLICT", "toRef")

	member := w.admin.NewMember("member@example.com", "MEMBER")
	for range 2 {
		comment(w.admin, vars{"idempotencyKey": "first"}).OK()
	}
	own := comment(w.admin, vars{"path": "./src/cart.go", "side": "OLD", "fromRef": "a", "toRef": "b", "body": "This was right."}).OK()
	comment(member, vars{"body": "Not sure yet."}).OK()
	w.expect("CommentsChanged", "CommentsChanged", "CommentsChanged")
	member.Try(`mutation($id: ID!) { deleteComment(id: $id) { id } }`, vars{"id": own.Get("addComment.comment.id").Str}).Refused("FORBIDDEN", "")
	assert.JSONEq(t, `{"comments": []}`, w.bot.Do(`query($id: ID!) { session(id: $id) { comments { id } } }`, vars{"id": r.session}).Get("session").Raw)

	const send = `mutation($id: ID!, $key: String) { sendComments(sessionId: $id, idempotencyKey: $key) { session { id } } }`
	for range 2 {
		w.admin.Do(send, vars{"id": r.session, "key": "once"})
	}
	w.expect(append([]string{"CommentsChanged"}, started...)...)
	w.admin.Try(send, vars{"id": r.session}).Refused("CONFLICT", "")
	assert.Equal(t, "Address the review of your changes (2 comments).\n\n"+
		"On \"src/cart.go\", line 5, which is the last of these:\n\n    func total() {\n    \treturn 2\n\nWhy 2?\n\n"+
		"On \"src/cart.go\", line 5 before the change, which is the last of these:\n\n    func total() {\n    \treturn 1\n\nThis was right.",
		w.sessionFields(r, "currentExecution { prompt }").Get("currentExecution.prompt").Str)

	member.Do(send, vars{"id": r.session})
	w.expect("CommentsChanged", "PretaskQueueChanged")
	assert.Contains(t, w.sessionFields(r, "nextPretask { content }").Get("nextPretask.content").Str, "Not sure yet.")
}

func TestBlameFollowsARenameAndLeavesOutAPersonsLines(t *testing.T) {
	w := newWorld(t)
	r := w.onRunner(w.runner("props"), w.dispatched())
	w.checkpoint(r, "b", editing("old.txt", "@@ -1,2 +1,3 @@\n-gone\n+first\n+same\n kept\n"), "SUBTASK")
	w.admin.Do(say, vars{"input": vars{"executionId": r.execution, "body": "More"}})
	message := w.expect("MessageAdded")[0].Get("message.id").Str
	second := r.agent.Do(`mutation($id: ID!) { acknowledgeMessage(id: $id) { message { subtask { id } } } }`, vars{"id": message}).Get("acknowledgeMessage.message.subtask.id").Str
	const renamed = "diff --git a/old.txt b/new.txt\nrename from old.txt\nrename to new.txt\n--- a/old.txt\n+++ b/new.txt\n"
	w.tryCheckpoint(r, vars{"subtaskId": second}, renamed+"@@ -4 +4,2 @@\n kept\n+same\n", "SUBTASK").OK()
	w.tryCheckpoint(r, vars{"subtaskId": second}, renamed+"@@ -1,2 +1,5 @@\n-gone\n+a person's\n+first\n+same\n kept\n+same\n", "SESSION").OK()
	w.expect("SubtaskStarted", "CheckpointAdded", "CheckpointAdded")

	assert.JSONEq(t, `[
		{"side": "OLD", "startLine": 1, "endLine": 1, "subtask": {"index": 0}},
		{"side": "NEW", "startLine": 2, "endLine": 3, "subtask": {"index": 0}},
		{"side": "NEW", "startLine": 5, "endLine": 5, "subtask": {"index": 1}}]`,
		w.admin.Do(`query($id: ID!) { blame(sessionId: $id, path: "new.txt") { side startLine endLine subtask { index } } }`, vars{"id": r.session}).Get("blame").Raw)
}

func TestAFileCannotBeReadWhileItsRunnerIsOffline(t *testing.T) {
	w := newWorld(t)
	r := w.withDiff()
	w.Clock.Advance(2 * time.Minute)
	assert.Contains(t, w.admin.Try(`query($id: ID!) { fileText(sessionId: $id, ref: "b", path: "a.txt") }`, vars{"id": r.session}).Refused("CONFLICT", ""), "not online")
}

func TestFinishedWorkWaitsInTheInboxUntilItIsSettled(t *testing.T) {
	w := newWorld(t)
	inbox := func() []string {
		return texts(w.admin.Do(`{ report { attention { kind } } }`).Get("report.attention.#.kind"))
	}
	w.complete(w.running())
	require.Empty(t, inbox(), "it changed nothing")
	r := w.withDiff(vars{"worktree": true})
	require.Equal(t, []string{"REVIEW"}, inbox())

	r.execution = w.land(r, nil).OK().Get("landSession.execution.id").Str
	w.expect(started...)
	require.Empty(t, inbox())
	secret := w.bot.Do(claim, vars{"input": vars{"executionId": r.execution, "runnerId": w.runner("props")}}).Get("claimExecution.secret").Str
	w.bot.As(secret).Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "FAILED", "error": vars{"code": "BASE_FAILING", "message": "main is broken"}}})
	w.expect("ExecutionClaimed", "ExecutionFinished:FAILED", "TaskStatusChanged:FAILED", "TaskFailed")
	require.Equal(t, []string{"NOT_LANDED"}, inbox())

	w.admin.Do(`mutation($id: ID!) { discardSession(id: $id) { session { id } } }`, vars{"id": r.session})
	assert.Equal(t, "DISCARDED", w.expect("ReviewClosed")[0].Get("review").Str)
	require.Empty(t, inbox())
}

func TestABaseThatGitCouldTakeForAnOptionIsRefused(t *testing.T) {
	w := newWorld(t)
	r := w.withDiff(vars{"worktree": true})
	for _, base := range []string{"--upload-pack=touch pwned", "-f", "+main", "main:other", "main~1", "a..b", "@{-1}", "HEAD"} {
		w.admin.Try(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "Bad", "base": base}}).Refused("INVALID_INPUT", "base")
		w.admin.Try(updateTask, vars{"id": r.task, "input": vars{"base": base}}).Refused("INVALID_INPUT", "base")
		w.land(r, vars{"base": base}).Refused("INVALID_INPUT", "base")
	}
	other := worldOf(t, w.Server, w.NewWorkspace("other"))
	other.admin.Try(createTask, vars{"input": vars{"botId": other.bot.ID, "title": "Spy", "base": r.task}}).Refused("NOT_FOUND", "base")
}
