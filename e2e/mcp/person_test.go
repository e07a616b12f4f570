package mcp

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

func TestRepeatedKeyCreatesAndQueuesOnce(t *testing.T) {
	w := newWorld(t)
	var taskID string
	for range 2 {
		taskID = w.admin.ok("create_task", args{
			"botId": w.botAPI.ID, "title": "Audit", "instructions": "Count.", "prompts": []string{"Sort."}, "idempotencyKey": "k",
		}).Get("id").Str
		w.admin.ok("queue_prompt", args{"taskId": taskID, "prompt": "Sweep.", "idempotencyKey": "k"})
	}
	w.awaitDispatch(run{taskID: taskID})
	state := w.admin.ok("get_task", args{"taskId": taskID})
	assert.JSONEq(t, `["Sort.", "Sweep."]`, state.Get("queue").Raw)
	assert.NotEmpty(t, state.Get("execution.waitingFor").Str)

	draft := w.admin.ok("create_task", args{"botId": w.botAPI.ID, "title": "Draft", "instructions": "Later.", "start": false}).Get("id").Str
	assert.Contains(t, w.admin.refused("CONFLICT", "queue_prompt", args{"taskId": draft, "prompt": "Sweep."}), "never started")
	assert.False(t, w.admin.ok("get_task", args{"taskId": draft}).Get("execution").Exists())
	assert.JSONEq(t, `["Draft", "Audit"]`, w.admin.ok("list_tasks", args{}).Get("tasks.#.title").Raw)
	assert.JSONEq(t, `["Draft"]`, w.admin.ok("list_tasks", args{"status": []string{"UPCOMING"}}).Get("tasks.#.title").Raw)

	plain := w.Admin.Do(`mutation($bot: ID!) { createTask(input: {botId: $bot, title: "Plain"}) { task { `+settings+` } } }`, args{"bot": w.botAPI.ID})
	assert.JSONEq(t, plain.Get("createTask.task").Raw,
		w.Admin.Do(`query($id: ID!) { task(id: $id) { `+settings+` } }`, args{"id": draft}).Get("task").Raw, "the API's defaults")
}

func TestFollowerGetsEachEventOnce(t *testing.T) {
	w := newWorld(t)
	r := w.claimed("Count.")
	on := args{"taskId": r.taskID}
	waiting := w.admin.begin("follow_task", with(on, "cursor", w.admin.ok("get_task", on).Get("cursor").Str))
	w.bot.ok("ask_human", args{"executionId": r.id, "question": "Which year?"})
	news := waiting().Get("structuredContent")
	assert.Equal(t, "Which year?", news.Get("execution.pendingQuestions.0.question").Str)

	w.answer(r, args{"message": "This one."})
	for i := range 50 {
		w.bot.ok("report_steps", args{"executionId": r.id, "steps": []args{{"orderIndex": i, "title": "Count"}}})
	}
	w.bot.ok("deliver_file", args{"executionId": r.id, "name": "a.txt", "content": "12"})
	w.bot.ok("finish_task", args{"executionId": r.id, "summary": "Twelve."})
	seen := map[string]int{}
	for len(news.Get("events").Array()) > 0 {
		require.LessOrEqual(t, len(news.Get("events").Array()), 50)
		for _, e := range news.Get("events.#.type").Array() {
			seen[e.Str]++
		}
		news = w.admin.ok("follow_task", with(on, "cursor", news.Get("cursor").Str))
	}
	assert.Equal(t, map[string]int{
		"InterventionRequested": 1, "InterventionResolved": 1, "StepUpdated": 50, "DeliverableAdded": 1, "ExecutionFinished": 1, "TaskStatusChanged": 3,
	}, seen)
	assert.Equal(t, "Twelve.", news.Get("execution.summary").Str)
	assert.Equal(t, "12", w.As("").Send(http.MethodGet, w.admin.ok("get_task", on).Get("files.0.url").Str, nil, nil).Body)
}

func adding(path string, lines int) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1,%d @@\n%s",
		path, lines, strings.Repeat("+a line\n", lines))
}

func TestLongDiffComesInBoundedPages(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	on := args{"taskId": r.taskID}
	assert.Contains(t, w.admin.ok("get_diff", with(on, "promptIndex", 0)).Get("noDiffReason").Str, "no snapshots")

	patch := adding("a.txt", 2) + adding("b.lock", 10_000) + adding("c.txt", 2)
	w.As(r.secret).Upload(`mutation($input: ReportCheckpointInput!) { reportCheckpoint(input: $input) { __typename } }`, args{"input": args{
		"subtaskId": w.execution(r, `session { subtask(index: 0) { id } }`).Get("session.subtask.id").Str, "ref": "b",
		"diffs": []args{{"of": []string{"SUBTASK", "SESSION"}, "fromRef": "a", "patch": nil, "omitted": []args{{"path": "dump.sql", "reason": "too big"}}}},
	}}, apptest.File{Variable: "input.diffs.0.patch", Name: "patch", Content: strings.NewReader(patch)}).OK()

	var pages []string
	for cursor, more := "", true; more; more = cursor != "" {
		page := w.admin.ok("get_diff", with(on, "cursor", cursor))
		require.Less(t, len(page.Raw), 40<<10)
		pages, cursor = append(pages, page.Get("files.#.{path,isCut}").Raw), page.Get("nextCursor").Str
	}
	assert.Equal(t, []string{`[{"path":"a.txt"}]`, `[{"path":"b.lock","isCut":true}]`, `[{"path":"c.txt"}]`}, pages)

	short := w.admin.ok("get_diff", args{"taskId": r.taskID, "promptIndex": 0, "excludes": []string{"*.lock"}})
	assert.JSONEq(t, `["dump.sql: too big"]`, short.Get("omitted").Raw)
	assert.Equal(t, adding("c.txt", 2), short.Get("files.1.patch").Str)
	assert.Equal(t, adding("a.txt", 2)+adding("c.txt", 2), w.As("").Send(http.MethodGet, short.Get("patchUrl").Str, nil, nil).Body)
	w.admin.refused("INVALID_INPUT", "get_diff", with(on, "path", "a\x00b"))
	assert.Empty(t, w.admin.ok("get_diff", with(on, "path", "d.txt")).Get("files").Array())
}

func TestAFailedPromptIsRetriedOrSkipped(t *testing.T) {
	w := newWorld(t)
	for tool, next := range map[string]string{"retry_prompt": "Count.", "skip_prompt": "Sort."} {
		r := w.claimed("Count.")
		on := args{"taskId": r.taskID}
		w.admin.ok("queue_prompt", with(on, "prompt", "Sort."))
		w.admin.refused("CONFLICT", tool, on)
		w.bot.ok("finish_task", args{"executionId": r.id, "outcome": "FAILED", "summary": "No shelves."})
		assert.Equal(t, "Count.", w.admin.ok("get_task", on).Get("failedPrompt").Str)

		state := w.admin.ok(tool, on)
		assert.False(t, state.Get("failedPrompt").Exists())
		assert.Equal(t, next, w.execution(run{id: state.Get("execution.id").Str}, `prompt`).Get("prompt").Str)
		w.Admin.Do(`mutation($id: ID!) { stopTask(id: $id) { task { id } } }`, args{"id": r.taskID})
	}
}

func TestADiffAndTheSearchForPromptsUnderstandTheSamePaths(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	patch := adding("README.md", 1) + adding("docs/README.md", 1) + adding("lib/a.go", 1) + adding("src/a.go", 1) + adding("src/ui/b.go", 1)
	w.As(r.secret).Upload(`mutation($input: ReportCheckpointInput!) { reportCheckpoint(input: $input) { __typename } }`, args{"input": args{
		"subtaskId": w.execution(r, `session { subtask(index: 0) { id } }`).Get("session.subtask.id").Str, "ref": "b",
		"diffs": []args{{"of": []string{"SUBTASK", "SESSION"}, "fromRef": "a", "patch": nil}},
	}}, apptest.File{Variable: "input.diffs.0.patch", Name: "patch", Content: strings.NewReader(patch)}).OK()

	for path, want := range map[string]string{
		"README.md": `["README.md"]`, "src/a.go": `["src/a.go"]`, "a.go": `["lib/a.go","src/a.go"]`, "ui": `["src/ui/b.go"]`,
		`src\ui\b.go`: `["src/ui/b.go"]`, "../ui/b.go": `["src/ui/b.go"]`, "/home/me/shop/docs/README.md": `["docs/README.md"]`,
		`"C:\Users\me\shop\src\a.go"`: `["src/a.go"]`, ".go": "", "/home/me/shop/b.go": "",
	} {
		assert.Equal(t, want, w.admin.ok("get_diff", args{"taskId": r.taskID, "path": path}).Get("files.#.path").Raw, path)
		found := w.Admin.Do(`query($path: String) { subtasks(filter: {path: $path}) { nodes { diff { files(path: $path) { nodes { path } } } } } }`,
			args{"path": path})
		assert.Equal(t, want, found.Get("subtasks.nodes.0.diff.files.nodes.#.path").Raw, path)
	}
}
